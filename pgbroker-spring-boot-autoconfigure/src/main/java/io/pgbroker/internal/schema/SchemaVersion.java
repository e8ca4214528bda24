package io.pgbroker.internal.schema;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Which schema a release brings, or a database has.
 *
 * @param version rises when tables change, and is 0 where nothing is installed
 * @param compatibleSince the oldest version whose nodes can use the schema
 * @param revision rises with every change, also one to functions alone
 */
public record SchemaVersion(int version, int compatibleSince, int revision) {

	static final SchemaVersion NOT_INSTALLED = new SchemaVersion(0, 0, 0);

	/**
	 * That of this release.
	 */
	public static final SchemaVersion CURRENT = new SchemaVersion(2, 2, revisionInChangelog());

	boolean isOlderThan(SchemaVersion other) {
		return (this.version != other.version) ? this.version < other.version : this.revision < other.revision;
	}

	/**
	 * The changelog needs it for its change set's id, so it is kept only there.
	 */
	private static int revisionInChangelog() {
		Matcher id = Pattern.compile("id: version-\\d+-revision-(\\d+)").matcher(SchemaFiles.read("changelog.yaml"));
		if (!id.find()) {
			throw new IllegalStateException("pgbroker's changelog.yaml names no revision.");
		}
		return Integer.parseInt(id.group(1));
	}

}
