package io.pgbroker.enqueue;

import java.util.Map;
import java.util.Set;

import io.pgbroker.InvalidJobException;

/**
 * How tenants reach the database.
 *
 * @param setting the one that holds a transaction's tenant
 */
public record TenancySettings(String setting, boolean rls, Set<String> allowedSettings) {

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
