package io.pgbroker.internal.job;

import java.util.List;

/**
 * Says which jobs a call by key is for.
 *
 * @param types the type's name, and then the aliases that the caller knows
 */
public record TypeAndKey(List<String> types, String key) {

	String[] typeArray() {
		return this.types.toArray(String[]::new);
	}

}
