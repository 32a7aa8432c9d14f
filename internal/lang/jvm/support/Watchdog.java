package huginn;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A Java agent that names the test which hangs or ends its process. No runner's report does.
 *
 * <p>It goes by the threads' stacks, so it works with every version of every test framework. Its argument is
 * "MILLISECONDS,FILE". Each line of the file holds, between tabs: hang or exit, the class, the method, and the stack.
 */
public final class Watchdog {
  private static final Pattern FRAMEWORK =
      Pattern.compile("(org\\.junit|junit|org\\.testng|org\\.spockframework)\\..*");
  private static final Pattern REFLECTION = Pattern.compile("(java\\.lang|jdk\\.internal|sun)\\.(reflect|invoke)\\..*");
  private static final long INTERVAL_MILLIS = 500;

  private final long limitMillis;
  private final Path report;

  private Watchdog(long limitMillis, Path report) {
    this.limitMillis = limitMillis;
    this.report = report;
  }

  public static void premain(String argument) {
    String[] parts = argument.split(",", 2);
    Watchdog watchdog = new Watchdog(Long.parseLong(parts[0]), Paths.get(parts[1]));
    Thread watcher = new Thread(watchdog::watchForHang, "huginn-watchdog");
    watcher.setDaemon(true);
    watcher.start();
    Runtime.getRuntime().addShutdownHook(new Thread(watchdog::reportExit));
  }

  private void watchForHang() {
    Map<String, Long> firstSeen = new HashMap<>();
    while (true) {
      long now = System.nanoTime() / 1_000_000;
      Map<String, Long> running = new HashMap<>();
      for (Map.Entry<Thread, StackTraceElement[]> thread : Thread.getAllStackTraces().entrySet()) {
        String test = testOf(thread.getValue());
        if (test == null) {
          continue;
        }
        String key = thread.getKey().getName() + "\t" + test;
        running.put(key, firstSeen.getOrDefault(key, now));
        if (now - running.get(key) >= limitMillis) {
          write("hang", test, thread.getValue());
          Runtime.getRuntime().halt(1);
        }
      }
      firstSeen = running;
      try {
        Thread.sleep(INTERVAL_MILLIS);
      } catch (InterruptedException ignored) {
        // Some tests interrupt every thread that they find.
      }
    }
  }

  private void reportExit() {
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      String test = testOf(stack);
      if (test != null && isExiting(stack)) {
        write("exit", test, stack);
      }
    }
  }

  private static boolean isExiting(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      if (frame.getClassName().equals("java.lang.Runtime") && frame.getMethodName().equals("exit")) {
        return true;
      }
    }
    return false;
  }

  /** Gives the class and the name of the outermost method that a test framework called by reflection, or null. */
  private static String testOf(StackTraceElement[] stack) {
    boolean calledByFramework = false;
    boolean reflected = false;
    for (int i = stack.length - 1; i >= 0; i--) {
      String owner = stack[i].getClassName();
      if (REFLECTION.matcher(owner).matches()) {
        reflected = true;
        continue;
      }
      boolean isFramework = FRAMEWORK.matcher(owner).matches();
      if (calledByFramework && reflected && !isFramework && !stack[i].getMethodName().equals("<init>")) {
        return owner + "\t" + stack[i].getMethodName();
      }
      calledByFramework = isFramework;
      reflected = false;
    }
    return null;
  }

  private void write(String what, String test, StackTraceElement[] stack) {
    StringBuilder line = new StringBuilder(what + "\t" + test);
    for (StackTraceElement frame : stack) {
      line.append("\tat ").append(frame);
    }
    byte[] bytes = line.append('\n').toString().getBytes(StandardCharsets.UTF_8);
    try {
      Files.write(report, bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException unwritable) {
      unwritable.printStackTrace();
    }
  }
}
