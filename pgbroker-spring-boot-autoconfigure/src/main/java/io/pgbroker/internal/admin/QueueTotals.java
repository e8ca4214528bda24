package io.pgbroker.internal.admin;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

import io.pgbroker.JobNode;

/**
 * One queue across the cluster.
 *
 * @param nodes the nodes on which it is running
 * @param workers the workers of those nodes
 */
public record QueueTotals(String name, boolean paused, long nodes, int workers, List<String> types) {

	public static List<QueueTotals> of(List<JobNode> nodes, Set<String> paused) {
		Map<String, List<JobNode.Queue>> byName = nodes.stream()
			.flatMap((node) -> node.queues().stream())
			.collect(Collectors.groupingBy(JobNode.Queue::name, TreeMap::new, Collectors.toList()));
		paused.forEach((name) -> byName.putIfAbsent(name, List.of()));
		return byName.entrySet().stream().map((queue) -> {
			List<JobNode.Queue> running = queue.getValue().stream().filter(JobNode.Queue::running).toList();
			return new QueueTotals(queue.getKey(), paused.contains(queue.getKey()), running.size(),
					running.stream().mapToInt(JobNode.Queue::concurrency).sum(),
					queue.getValue()
						.stream()
						.flatMap((container) -> container.types().stream())
						.distinct()
						.sorted()
						.toList());
		}).toList();
	}

}
