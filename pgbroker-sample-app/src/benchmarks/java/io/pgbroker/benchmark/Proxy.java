package io.pgbroker.benchmark;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Passes connections on from one loopback port to another. It delays bytes as a long wire
 * does, without limiting how many are under way. A connection ends when either side ends
 * it.
 */
final class Proxy implements AutoCloseable {

	private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

	private final ServerSocket listener = new ServerSocket(0, 100, LOOPBACK);

	private final long oneWayNanos;

	/**
	 * Start to listen. Each connection gets a reader, which sees what its client sends.
	 */
	Proxy(int targetPort, Duration roundTrip, Supplier<Consumer<byte[]>> readers) throws IOException {
		this.oneWayNanos = roundTrip.toNanos() / 2;
		inBackground(() -> {
			while (!this.listener.isClosed()) {
				Socket client = this.listener.accept();
				Socket server = new Socket(LOOPBACK, targetPort);
				forward(client, server, readers.get());
				forward(server, client, Proxy::ignore);
			}
		});
	}

	static void ignore(byte[] bytes) {
	}

	int port() {
		return this.listener.getLocalPort();
	}

	private void forward(Socket from, Socket to, Consumer<byte[]> reader) throws IOException {
		to.setTcpNoDelay(true);
		BlockingQueue<Chunk> underWay = new LinkedBlockingQueue<>();
		inBackground(() -> receive(from, reader, underWay));
		inBackground(() -> deliver(underWay, to));
	}

	private void receive(Socket from, Consumer<byte[]> reader, BlockingQueue<Chunk> underWay) throws IOException {
		try {
			InputStream input = from.getInputStream();
			byte[] buffer = new byte[65_536];
			for (int read = input.read(buffer); read > 0; read = input.read(buffer)) {
				byte[] bytes = Arrays.copyOf(buffer, read);
				reader.accept(bytes);
				underWay.add(new Chunk(bytes, System.nanoTime() + this.oneWayNanos));
			}
		}
		finally {
			underWay.add(new Chunk(new byte[0], 0));
		}
	}

	private static void deliver(BlockingQueue<Chunk> underWay, Socket to) throws IOException, InterruptedException {
		try (OutputStream output = to.getOutputStream()) {
			for (Chunk chunk = underWay.take(); chunk.bytes().length > 0; chunk = underWay.take()) {
				while (chunk.due() - System.nanoTime() > 0) {
					LockSupport.parkNanos(chunk.due() - System.nanoTime());
				}
				output.write(chunk.bytes());
			}
		}
	}

	private static void inBackground(Task task) {
		Thread thread = new Thread(() -> {
			try {
				task.run();
			}
			catch (IOException | InterruptedException ex) {
				// A socket was closed, which is how each of these threads ends.
			}
		}, "proxy");
		thread.setDaemon(true);
		thread.start();
	}

	@Override
	public void close() throws IOException {
		this.listener.close();
	}

	/**
	 * Bytes that are under way, or none for the end of the stream.
	 */
	@SuppressWarnings("ArrayRecordComponent")
	private record Chunk(byte[] bytes, long due) {
	}

	private interface Task {

		void run() throws IOException, InterruptedException;

	}

}
