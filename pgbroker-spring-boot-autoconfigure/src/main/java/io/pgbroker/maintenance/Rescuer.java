package io.pgbroker.maintenance;

import java.time.Duration;

import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Meters;
import io.pgbroker.cluster.Node;
import io.pgbroker.cluster.NodeSession;
import io.pgbroker.cluster.Phase;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.store.Hints;
import io.pgbroker.store.UpkeepStore;
import io.pgbroker.store.UpkeepStore.Rescue;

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

	private static final int MAX_LEASES = 20;

	private final UpkeepStore store;

	private final Node node;

	private final WakeUps wakeUps;

	private final Meters meters;

	public Rescuer(UpkeepStore store, Node node, WakeUps wakeUps, Meters meters) {
		super("rescue", Phase.UPKEEP);
		this.store = store;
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
		Rescue rescue = this.store.rescue(this.node.id(), GRACE, this.node.leases().numbers(), MAX_LEASES, hints);
		this.wakeUps.publish(hints);
		rescue.deadNodes().forEach((name) -> this.logger.warn("Node " + name + " is gone"));
		if (rescue.jobs() > 0) {
			this.meters.rescued(rescue.jobs());
			this.logger.info("Rescued " + rescue.jobs() + " jobs");
		}
		return (rescue.leases() > 0) ? Duration.ZERO : UNTIL_WOKEN;
	}

	@Override
	protected void finish() {
		step();
	}

}
