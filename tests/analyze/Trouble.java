import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Trouble STEP AMOUNT...: does each step in turn, to get a JVM into trouble. Amounts are in MB. */
public class Trouble {
    private static final int PER_MB = 1024;
    private static final List<Object> kept = new ArrayList<>();
    private static volatile Object latest;

    private static Object kilobyte() { return new byte[1008]; }

    /** Allocates objects that each live until `lifetime` more have been allocated. */
    private static void churn(int amount, int lifetime) {
        Object[] recent = new Object[lifetime * PER_MB + 1];
        for (int i = 0; i < amount * PER_MB; i++) recent[i % recent.length] = kilobyte();
        latest = recent;
    }

    /** Defines classes with nothing in them but a long name. */
    private static final class Loader extends ClassLoader {
        void define(int number) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            out.writeInt(0xCAFEBABE);
            out.writeInt(52);
            out.writeShort(5);
            for (String name : new String[] {"Empty" + number, "java/lang/Object"}) {
                out.writeByte(1);
                out.writeUTF(name);
            }
            out.write(new byte[] {7, 0, 1, 7, 0, 2, 0, 1, 0, 3, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0});
            defineClass(null, bytes.toByteArray(), 0, bytes.size());
        }
    }

    private static void step(String step, int amount) throws Exception {
        switch (step) {
        case "keep":
            for (int i = 0; i < amount * PER_MB; i++) kept.add(kilobyte());
            break;
        case "drop": churn(amount, 0); break;
        case "linger": churn(amount, 3); break;
        case "cache": churn(amount, 24); break;
        case "arrays":
            for (int i = 0; i < amount; i++) latest = new byte[600 << 10];
            break;
        case "buffers":
            for (int i = 0; i < amount; i++) latest = ByteBuffer.allocateDirect(1 << 20);
            break;
        case "classes":
            Loader loader = new Loader();
            kept.add(loader);
            for (int i = 0; i < amount * 1400; i++) loader.define(i);
            break;
        case "idle": Thread.sleep(amount); break; // in milliseconds
        default: throw new IllegalArgumentException(step);
        }
    }

    public static void main(String[] steps) throws Exception {
        for (int i = 0; i < steps.length; i += 2) step(steps[i], Integer.parseInt(steps[i + 1]));
    }
}
