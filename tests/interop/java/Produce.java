import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Produce BROKER TOPIC FIRST END: sends "event N" for each number of the range. */
public final class Produce {
  public static void main(String[] words) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", words[0]);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      List<Future<?>> sent = new ArrayList<>();
      for (int n = Integer.parseInt(words[2]); n < Integer.parseInt(words[3]); n++) {
        sent.add(producer.send(new ProducerRecord<>(words[1], "" + n, "event " + n)));
      }
      for (Future<?> one : sent) {
        one.get();
      }
    }
  }
}
