// SPDX-License-Identifier: GPL-2.0-or-later
// java Churn: prints the ids of its threads. They take turns to make a class, run it and free it.
// After one line of input the classes are kept. After a second it prints how many were freed.
//
// Truth: the thread of lane N runs only classes named LaneN. All the classes have the same shape, so
// each is likely to get the addresses of one that another lane has just freed.
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Semaphore;

class LaneX implements Runnable {
    static volatile long sink;

    static long work(long state, int rounds) {
        while (rounds-- > 0) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L;
        return state;
    }

    public LaneX() {}

    public void run() {
        for (int i = 0; i < 4000; i++) sink = work(sink | 1, 2000);
    }
}

public class Churn {
    static final int LANES = 4;
    static final Semaphore finished = new Semaphore(0);
    static volatile boolean keeps;

    static class Loader extends ClassLoader {
        Runnable make(String template, int lane) throws ReflectiveOperationException {
            String name = "Lane" + lane;
            byte[] bytes = template.replace("LaneX", name).getBytes(StandardCharsets.ISO_8859_1);
            var constructor = defineClass(name, bytes, 0, bytes.length).getConstructor();
            constructor.setAccessible(true);
            return (Runnable) constructor.newInstance();
        }
    }

    static void serve(String template, int lane, Semaphore turn) {
        try {
            System.out.println(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
            for (Runnable task = null; ; ) {
                finished.release();
                turn.acquire();
                if (task == null) task = new Loader().make(template, lane);
                task.run();
                if (!keeps) task = null;
            }
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String template;
        try (InputStream file = Churn.class.getResourceAsStream("LaneX.class")) {
            template = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        Semaphore[] turns = new Semaphore[LANES];
        for (int i = 0; i < LANES; i++) {
            int lane = i;
            turns[lane] = new Semaphore(0);
            Thread thread = new Thread(() -> serve(template, lane, turns[lane]));
            thread.setDaemon(true);
            thread.start();
            finished.acquire();
        }
        for (Random random = new Random(1); System.in.available() < 2; ) {
            keeps = System.in.available() > 0;
            turns[random.nextInt(LANES)].release();
            finished.acquire();
            if (!keeps) System.gc();
        }
        System.out.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
