package io.pgbroker.internal.cluster;

import org.springframework.context.SmartLifecycle;

/**
 * The order in which a node's parts start. They stop in reverse, so each outlives those
 * that need it.
 */
public enum Phase {

	/**
	 * Before the web server, since requests enqueue until it has stopped.
	 */
	NOTIFY(0),

	HEARTBEAT(SmartLifecycle.DEFAULT_PHASE - 104),

	UPKEEP(SmartLifecycle.DEFAULT_PHASE - 103),

	RECORD(SmartLifecycle.DEFAULT_PHASE - 102),

	CLAIM(SmartLifecycle.DEFAULT_PHASE - 101),

	WORK(SmartLifecycle.DEFAULT_PHASE - 100);

	private final int value;

	Phase(int value) {
		this.value = value;
	}

	public int value() {
		return this.value;
	}

}
