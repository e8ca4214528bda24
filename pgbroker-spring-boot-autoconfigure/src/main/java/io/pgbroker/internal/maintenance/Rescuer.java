package io.pgbroker.internal.maintenance;

import java.time.Duration;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Meters;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.NodeSession;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.maintenance.UpkeepStore.Rescue;

/**
 * After each heartbeat, sends back the jobs that are leased and that nobody is working
 * on: those of dead nodes, and those of this node's claims whose reply was lost.
 */
public final class Rescuer extends Loop implements Node.Listener {

	/**
	 * How long after its last heartbeat a node whose session has ended counts as dead. A
	 * live one has reconnected by then.
	 */
	private static final Duration GRACE = Duration.ofSeconds(5);

	private final BatchSize batchSize = new BatchSize(5_000);

	private final UpkeepStore store;

	private final Node node;

	private final WakeUps wakeUps;

	private final Meters meters;

	public Rescuer(Database database, Node node, WakeUps wakeUps, Meters meters) {
		super("rescue", Phase.UPKEEP);
		this.store = new UpkeepStore(database);
		this.node = node;
		this.wakeUps = wakeUps;
		this.meters = meters;
		node.addListener(this);
	}

	@Override
	public void renewed(NodeSession session) {
		if (this.node.isRescueDue()) {
			wake();
		}
	}

	@Override
	protected Duration step() {
		Hints hints = new Hints();
		Rescue rescue = this.batchSize
			.attempt((size) -> this.store.rescue(this.node.id(), GRACE, this.node.leases().numbers(), size, hints));
		this.wakeUps.publish(hints);
		rescue.deadNodes().forEach((name) -> this.logger.warn("Node " + name + " is gone"));
		if (rescue.jobs() > 0) {
			this.meters.rescued(rescue.jobs());
			this.logger.info("Rescued " + rescue.jobs() + " jobs");
		}
		return (rescue.leases() > 0 || rescue.jobs() > 0) ? Duration.ZERO : UNTIL_WOKEN;
	}

	@Override
	protected void finish() {
		step();
	}

}
