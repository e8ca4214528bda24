package io.pgbroker.internal.cluster;

import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.internal.cluster.NodeStore.Heartbeat;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.jdbc.DedicatedConnections;
import io.pgbroker.internal.payload.PayloadFields;
import io.pgbroker.internal.schema.SchemaVersion;
import org.jspecify.annotations.Nullable;

/**
 * This process as a member of the cluster. On its own session it renews its lease, and
 * listens for wake-ups in between. The heartbeat doubles as the probe that notices a
 * silent socket.
 */
public final class Node extends Loop {

	private static final long MAX_HEARTBEAT_NANOS = Duration.ofSeconds(2).toNanos();

	/**
	 * As in the function {@code is_late}.
	 */
	private static final long MAX_LATE_NANOS = Duration.ofSeconds(3).toNanos();

	private static final Duration RENAME_TIMEOUT = Duration.ofMinutes(10);

	private static final long MIN_NETWORK_TIMEOUT_MILLIS = 2_000;

	/**
	 * How often listening looks up to see whether the loop was woken or stopped.
	 */
	private static final int LISTEN_SLICE_MILLIS = 50;

	private final UUID id = UUID.randomUUID();

	private final String name = ManagementFactory.getRuntimeMXBean().getName();

	private final Leases leases = new Leases();

	private final Backends backends = new Backends(this::wake);

	private final List<Listener> listeners = new CopyOnWriteArrayList<>();

	private final Database database;

	private final DedicatedConnections connections;

	private final PoolerProbe probe;

	private final WakeUps wakeUps;

	private final Duration lease;

	private volatile List<HandledType> types = List.of();

	private volatile Collection<Long> declarations = List.of();

	private volatile Supplier<List<StoredQueue>> queues = List::of;

	private volatile FieldPublisher fields = new FieldPublisher(Map::of);

	private volatile @Nullable NodeSession session;

	private volatile long renewedAt;

	private volatile boolean direct;

	private volatile Heartbeat heartbeat = new Heartbeat(false, Instant.MIN, false);

	public Node(Database database, DedicatedConnections connections, WakeUps wakeUps, Duration lease) {
		super("node", Phase.HEARTBEAT);
		this.database = database;
		this.connections = connections;
		this.probe = new PoolerProbe(database, connections);
		this.wakeUps = wakeUps;
		this.lease = lease;
	}

	public UUID id() {
		return this.id;
	}

	public Backends backends() {
		return this.backends;
	}

	public Leases leases() {
		return this.leases;
	}

	/**
	 * Say, before starting, which job types this node handles, and in which queues.
	 */
	public void handles(List<HandledType> types, Supplier<List<StoredQueue>> queues) {
		this.types = List.copyOf(types);
		this.queues = queues;
	}

	/**
	 * Say, before starting, which fields of each type's payload this node reads.
	 */
	public void reads(Supplier<Map<String, PayloadFields>> payloadFields) {
		this.fields = new FieldPublisher(payloadFields);
	}

	/**
	 * Say, before starting, which schedules this node declares.
	 */
	public void declares(Collection<Long> declarations) {
		this.declarations = List.copyOf(declarations);
	}

	public Collection<String> types() {
		return this.types.stream().map(HandledType::name).toList();
	}

	public void addListener(Listener listener) {
		this.listeners.add(listener);
	}

	/**
	 * Whether the last heartbeat is less than a lease ago. After that, this node's jobs
	 * may be anyone's.
	 */
	public boolean hasLease() {
		return System.nanoTime() - this.renewedAt < this.lease.toNanos();
	}

	/**
	 * Whether this node may take on more jobs.
	 */
	public boolean isLive() {
		return this.session != null && hasLease();
	}

	/**
	 * Whether it reaches PostgreSQL without a pooler in between.
	 */
	public boolean isDirect() {
		return this.direct;
	}

	/**
	 * Whether the last heartbeat saw a lease, a limit or a silent node.
	 */
	public boolean isRescueDue() {
		return this.heartbeat.rescueDue();
	}

	@Override
	public synchronized void start() {
		if (!isRunning()) {
			join();
			super.start();
		}
	}

	private void join() {
		try {
			connect();
			if (!new NodeStore(this.database, this.id).exists()) {
				throw new SQLException("It leads to another database than the application's DataSource.");
			}
		}
		catch (SQLException | RuntimeException ex) {
			disconnect();
			throw new InvalidSetupException("pgbroker's own connection is not usable: " + ex.getMessage(),
					"Each worker node needs one connection besides its pool. Check the server's connection limit, "
							+ "that the schema is installed, and pgbroker.direct-url if it is set.",
					ex);
		}
		if (!this.direct) {
			this.logger.info("Connected through a pooler, so this node polls for the jobs that other nodes enqueue. "
					+ "Set pgbroker.direct-url to have it notified.");
		}
	}

	@Override
	protected Duration step() throws SQLException {
		try {
			NodeSession session = this.session;
			if (session == null) {
				session = connect();
			}
			else {
				renew(session.store(), false);
			}
			this.backends.record(session.store(), this.renewedAt + Math.min(this.lease.toNanos() / 2, MAX_LATE_NANOS));
			for (Listener listener : this.listeners) {
				listener.renewed(session);
			}
			long next = this.renewedAt + Math.min(this.lease.toNanos() / 6, MAX_HEARTBEAT_NANOS);
			do {
				session.awaitNotifications(LISTEN_SLICE_MILLIS, this.wakeUps::received);
			}
			while (next - System.nanoTime() > 0 && !isWokenOrStopped());
			return Duration.ZERO;
		}
		catch (SQLException | RuntimeException ex) {
			disconnect();
			throw ex;
		}
	}

	private NodeSession connect() throws SQLException {
		// A third of the lease leaves time to reconnect before it runs out.
		Duration networkTimeout = Duration.ofMillis(Math.max(this.lease.toMillis() / 3, MIN_NETWORK_TIMEOUT_MILLIS));
		NodeSession session = NodeSession.open(this.connections, this.probe, this.database, this.id, networkTimeout);
		try {
			// A node that brings a rename moves all the waiting jobs of that type as it
			// joins.
			boolean mayRename = !isRunning() && this.types.stream().anyMatch((type) -> !type.aliases().isEmpty());
			session.patiently(mayRename ? RENAME_TIMEOUT : networkTimeout, () -> renew(session.store(), true));
			if (session.isDirect()) {
				session.store().attach();
			}
		}
		catch (SQLException | RuntimeException ex) {
			session.close();
			throw ex;
		}
		this.direct = session.isDirect();
		this.session = session;
		this.listeners.forEach(Listener::connected);
		return session;
	}

	/**
	 * For the test kit, whose node has no session.
	 */
	public void renewNow() {
		renew(new NodeStore(this.database, this.id), true);
	}

	private void renew(NodeStore store, boolean newSession) {
		// Its time must not count against the lease.
		this.fields.prepare();
		// From before the call, so that the lease never ends later here than in the
		// database.
		long sentAt = System.nanoTime();
		Instant before = this.heartbeat.at();
		this.heartbeat = store.renew(newSession, this.name, this.lease, this.types, this.declarations,
				this.queues.get(), SchemaVersion.CURRENT.version());
		this.renewedAt = sentAt;
		if (!this.heartbeat.hasPayloadFields()) {
			this.fields.publish(store);
		}
		if (this.heartbeat.at().isBefore(before)) {
			this.listeners.forEach(Listener::clockSteppedBack);
		}
	}

	private void disconnect() {
		NodeSession session = this.session;
		if (session != null) {
			this.session = null;
			this.listeners.forEach(Listener::disconnected);
			session.close();
		}
	}

	@Override
	protected void finish() {
		try {
			NodeSession session = this.session;
			if (session != null) {
				this.backends.record(session.store(), System.nanoTime());
				session.store().leave();
			}
		}
		finally {
			disconnect();
		}
	}

	/**
	 * Follows the node's session. It is called on the heartbeat's thread, so it must be
	 * quick.
	 */
	public interface Listener {

		/**
		 * A new session is listening. Notifications sent before now may have been missed.
		 */
		default void connected() {
		}

		default void renewed(NodeSession session) {
		}

		/**
		 * The database's clock is behind where it was at the heartbeat before.
		 */
		default void clockSteppedBack() {
		}

		/**
		 * The session is gone, and its locks with it.
		 */
		default void disconnected() {
		}

	}

}
