package io.pgbroker.internal.outbox;

import java.util.List;
import java.util.Objects;
import java.util.UUID;

import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.tenancy.Tenants;
import org.jspecify.annotations.Nullable;

/**
 * Acts as the worker, whose relay it must hold off, and so names the tenant itself.
 */
public final class DefaultOutboxAdmin implements OutboxAdmin {

	private final OutboxStore store;

	private final Tenants tenants;

	private final WakeUps wakeUps;

	public DefaultOutboxAdmin(Database database, Tenants tenants, WakeUps wakeUps) {
		this.store = new OutboxStore(database);
		this.tenants = tenants;
		this.wakeUps = wakeUps;
	}

	@Override
	public Status status() {
		return this.store.status(this.tenants.scope());
	}

	@Override
	public List<ParkedMessage> parked() {
		return this.store.parked(this.tenants.scope());
	}

	@Override
	public List<Batch> batches() {
		return (this.tenants.scope() == null) ? this.store.batches() : List.of();
	}

	@Override
	public boolean retry(UUID id) {
		return unpark(Objects.requireNonNull(id), false) > 0;
	}

	@Override
	public long retryAll() {
		return unpark(null, false);
	}

	@Override
	public boolean discard(UUID id) {
		return unpark(Objects.requireNonNull(id), true) > 0;
	}

	private long unpark(@Nullable UUID id, boolean discard) {
		long found = this.store.unpark(id, discard, this.tenants.scope());
		this.wakeUps.publish(Hints.of(Hints.Event.MESSAGE_SENT));
		return found;
	}

}
