package io.pgbroker.internal.payload;

import java.util.Set;

/**
 * What a payload's class can read, for nodes to compare.
 *
 * @param names the fields at any depth, each in the form that all its spellings share
 * @param fingerprint the same on all nodes that have the same classes
 */
public record PayloadFields(Set<String> names, int fingerprint) {

	static final PayloadFields NONE = new PayloadFields(Set.of(), 0);

}
