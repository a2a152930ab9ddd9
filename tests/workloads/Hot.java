// SPDX-License-Identifier: GPL-2.0-or-later
// java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Hot [MS=1000]
//
// Truth: after start-up, the CPU time is in JIT-compiled hotLoop, whose name is written only at exit.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Hot {
    static volatile int sink;

    static int hotLoop(int rounds) {
        int state = 1;
        for (int i = 0; i < rounds; i++) state = state * 1664525 + i;
        return state;
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long ms = arguments.length > 0 ? Long.parseLong(arguments[0]) : 1000;
        long end = threads.getCurrentThreadCpuTime() + ms * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) sink = hotLoop(3000000);
    }
}
