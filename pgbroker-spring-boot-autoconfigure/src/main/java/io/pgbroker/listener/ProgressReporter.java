package io.pgbroker.listener;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import io.pgbroker.JobDetails.Progress;
import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Node;
import io.pgbroker.cluster.NodeSession;
import io.pgbroker.cluster.Phase;
import io.pgbroker.store.InspectionStore;
import io.pgbroker.store.Run;

/**
 * Stores the progress that handlers report. It uses the node's own session, so it needs
 * neither a handler's transaction nor a connection from the pool.
 */
public final class ProgressReporter extends Loop implements Node.Listener {

	private static final Duration INTERVAL = Duration.ofMillis(500);

	private final Node node;

	private final ContainerRegistry registry;

	public ProgressReporter(Node node, ContainerRegistry registry) {
		super("progress", Phase.CLAIM);
		this.node = node;
		this.registry = registry;
		node.addListener(this);
	}

	@Override
	protected Duration step() {
		if (reporting().findAny().isPresent()) {
			this.node.wake();
		}
		return INTERVAL;
	}

	@Override
	public void renewed(NodeSession session) {
		Map<Run, Progress> reports = new HashMap<>();
		reporting().forEach((run) -> reports.put(run.job().run(), Objects.requireNonNull(run.takeProgress())));
		if (!reports.isEmpty()) {
			new InspectionStore(session.sql()).report(reports);
		}
	}

	private Stream<JobRun> reporting() {
		return this.registry.containers()
			.stream()
			.flatMap((container) -> container.workers().runs().stream())
			.filter(JobRun::hasProgress);
	}

}
