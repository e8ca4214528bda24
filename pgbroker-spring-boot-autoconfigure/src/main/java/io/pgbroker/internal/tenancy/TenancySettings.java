package io.pgbroker.internal.tenancy;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

import io.pgbroker.InvalidJobException;
import io.pgbroker.JobRequest;

/**
 * How tenants reach the database.
 *
 * @param setting the one that holds a transaction's tenant
 */
public record TenancySettings(String setting, boolean rls, Set<String> allowedSettings) {

	/**
	 * Return the settings that a job's headers ask for, by name.
	 */
	public static Map<String, String> inHeaders(Map<String, String> headers) {
		Map<String, String> settings = new HashMap<>();
		headers.forEach((name, value) -> {
			if (name.startsWith(JobRequest.SETTING_HEADER_PREFIX)) {
				settings.put(name.substring(JobRequest.SETTING_HEADER_PREFIX.length()), value);
			}
		});
		return settings;
	}

	/**
	 * Return the settings that a job asks for, or refuse them.
	 */
	public Map<String, String> allowed(String type, Map<String, String> settings) {
		for (String name : settings.keySet()) {
			if (!this.allowedSettings.contains(name)) {
				throw new InvalidJobException("The setting '" + name.replaceAll("\\p{Cc}", " ") + "' of job type '"
						+ type + "' is not in pgbroker.tenancy.allowed-settings.");
			}
		}
		return settings;
	}

}
