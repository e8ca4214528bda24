package io.pgbroker.internal.enqueue;

import java.util.List;

import io.pgbroker.fixture.TestCluster;

/**
 * What another session sees.
 */
final class Stored {

	private Stored() {
	}

	static List<String> types(TestCluster cluster) {
		return cluster.database().jdbc().queryForList("SELECT type FROM pgbroker.job ORDER BY id", String.class);
	}

}
