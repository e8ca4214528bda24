package io.pgbroker.chaos;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/**
 * Prints to the terminal. Surefire sends {@code System.out} and {@code System.err} to a
 * file, but passes on the process's own error stream.
 */
final class Console {

	private static final PrintStream TERMINAL = new PrintStream(new FileOutputStream(FileDescriptor.err), true,
			StandardCharsets.UTF_8);

	private Console() {
	}

	static void print(String text) {
		TERMINAL.println(text);
	}

}
