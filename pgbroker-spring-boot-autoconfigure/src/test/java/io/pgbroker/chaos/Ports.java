package io.pgbroker.chaos;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Finds loopback ports for servers that go down and come back. They lie below the range
 * that the system hands out by itself, so no other socket gets one in between.
 */
final class Ports {

	private static final int FIRST = 15_000;

	private static final int COUNT = 15_000;

	private static final AtomicInteger next = new AtomicInteger(new Random().nextInt(COUNT));

	private Ports() {
	}

	static int free() {
		for (int tries = 0; tries < 100; tries++) {
			int port = FIRST + next.getAndIncrement() % COUNT;
			try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
				return socket.getLocalPort();
			}
			catch (IOException ex) {
				// Taken.
			}
		}
		throw new IllegalStateException("Found no free port on loopback");
	}

}
