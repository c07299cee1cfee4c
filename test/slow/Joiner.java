import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.TableJoined;

/** Joins ID-orders with ID-customers. Each argument is a Streams setting, as key=value. */
public class Joiner {
  public static void main(String[] args) {
    var settings = new Properties();
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("default.dsl.store", "in_memory");
    for (var arg : args) settings.put(arg.split("=")[0], arg.split("=")[1]);
    var id = settings.getProperty("application.id");

    var builder = new StreamsBuilder();
    KStream<String, String> orders = builder.stream(id + "-orders");
    KTable<String, String> customers = builder.table(id + "-customers");
    var joined = orders.join(customers, String::concat);
    // These are here for the topics that Streams makes for them, under names of its own choosing.
    joined.groupBy((key, value) -> value).count();
    var table = joined.toTable();
    table.join(customers, (String value) -> value, String::concat);
    table.join(customers, (String value) -> value, String::concat, TableJoined.as("named"));

    new KafkaStreams(builder.build(), settings).start();
  }
}
