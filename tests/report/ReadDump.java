import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.stream.Collectors;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** For each dump of subject.c, writes what VisualVM's heap library finds in it to DUMP.txt. */
public class ReadDump {
    public static void main(String[] dumps) throws IOException {
        for (String dump : dumps) {
            try (PrintWriter out = new PrintWriter(dump + ".txt")) {
                Heap heap = HeapFactory.createHeap(new File(dump));
                printCounts(heap, out);
                printObjects(heap, out);
                printRoots(heap, out);
            }
        }
    }

    static void printCounts(Heap heap, PrintWriter out) {
        for (JavaClass type : heap.getAllClasses())
            if (type.getInstancesCount() > 0)
                out.println("count " + type.getName() + " " + type.getInstancesCount());
    }

    static void printObjects(Heap heap, PrintWriter out) {
        for (Instance node : heap.getJavaClassByName("node").getInstances())
            if (node.getValueOfField("id").equals(1)) {
                out.println("object " + describe(node));
                out.println("held by " + name(node.getNearestGCRootPointer()));
            }
        for (String type :
             new String[] {"closure", "string", "tn_weak_reference", "tn_ephemeron", "tn_fiber"})
            out.println("object " + describe(first(heap, type)));
        out.println("object " + name(first(heap, "long[]")));
        out.println("loader " + name(heap.getJavaClassByName("plugin").getClassLoader()));
        out.println("retains " + name(heap.getBiggestObjectsByRetainedSize(1).get(0)));
    }

    static void printRoots(Heap heap, PrintWriter out) {
        for (GCRoot root : heap.getGCRoots()) {
            if (!root.getInstance().getJavaClass().getName().equals("node")) continue;
            ThreadObjectGCRoot thread = null;
            if (root instanceof JavaFrameGCRoot) thread = ((JavaFrameGCRoot) root).getThreadGCRoot();
            if (root instanceof JniLocalGCRoot) thread = ((JniLocalGCRoot) root).getThreadGCRoot();
            out.println("root " + name(root.getInstance()) + " " + root.getKind()
                + (thread == null ? "" : " " + name(thread.getInstance().getValueOfField("name"))));
        }
    }

    static Instance first(Heap heap, String type) {
        return heap.getJavaClassByName(type).getInstances().get(0);
    }

    static String describe(Instance object) {
        return object.getFieldValues().stream()
            .map(value -> value.getField().getName())
            .sorted()
            .map(field -> field + "=" + name(object.getValueOfField(field)))
            .collect(Collectors.joining(" ", name(object) + " ", ""));
    }

    static String name(Object value) {
        if (!(value instanceof Instance)) return String.valueOf(value);
        String type = ((Instance) value).getJavaClass().getName();
        if (value instanceof PrimitiveArrayInstance) {
            PrimitiveArrayInstance array = (PrimitiveArrayInstance) value;
            if (type.equals("char[]")) return String.join("", array.getValues());
            return type + array.getLength() + array.getValues().subList(0, 2);
        }
        if (type.equals("java.lang.Object[]"))
            return ((ObjectArrayInstance) value).getValues().stream()
                .map(ReadDump::name).collect(Collectors.toList()).toString();
        return type.equals("node") ? "node" + ((Instance) value).getValueOfField("id") : type;
    }
}
