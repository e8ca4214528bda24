package io.pgbroker.internal.support;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

import io.pgbroker.InvalidSetupException;
import org.apache.commons.logging.LogFactory;

/**
 * The entries of a property such as {@code pgbroker.queues}, looked up in any letter
 * case.
 */
public final class SettingsByName<T> {

	private final String property;

	private final Map<String, T> entries = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

	public SettingsByName(String property, Map<String, T> entries) {
		this.property = property;
		entries.forEach((name, settings) -> this.entries.put(name.strip(), settings));
	}

	public Map<String, T> entries() {
		return this.entries;
	}

	public Optional<T> get(String name) {
		return Optional.ofNullable(this.entries.get(name));
	}

	/**
	 * An entry for a name that this application lacks may be meant for another one that
	 * shares the file. It is refused only if it looks like a slip of the finger.
	 */
	public void checkAgainst(Collection<String> names) {
		List<String> unset = names.stream().filter((name) -> !this.entries.containsKey(name)).toList();
		for (String entry : this.entries.keySet()) {
			if (names.stream().noneMatch(entry::equalsIgnoreCase)) {
				String problem = this.property + ".[" + entry + "] matches no handler in this application.";
				Spelling.closest(entry, unset).ifPresent((meant) -> {
					throw new InvalidSetupException(problem, "Did you mean '" + meant + "'? Rename it or remove it.");
				});
				LogFactory.getLog(getClass()).warn(problem + " It has " + names + ".");
			}
		}
	}

}
