package io.pgbroker.internal.dashboard;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestKafka;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestWeb;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.util.Assert;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * The dashboard in headless Chromium, behind a form login and under a context path. The
 * profile {@code browser} runs it. It leaves a screenshot of each page in
 * {@code target/screenshots}.
 */
class BrowserChecks {

	private static final String MARKUP = "<img src=x onerror=\"document.title='injected'\"><b id=injected>&amp;</b>{{base}}";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Gate gate = new Gate();

	private TestNode node;

	private ChromeDriver browser;

	@BeforeEach
	void logIn() {
		this.node = TestWeb
			.application(this.cluster.node(TestWeb.Everything.class, TestWeb.Users.class, ScriptedHandlers.class), true)
			.with(TestKafka.properties())
			.with("pgbroker.dashboard.enabled=true", "pgbroker.handlers.plain.max-attempts=2",
					"logging.level.io.pgbroker.internal.execution.JobInvoker=off")
			.start()
			.script((job) -> {
				Assert.state(!job.type().equals("plain"), MARKUP);
				job.progress(340, 1_000, MARKUP);
				this.gate.pass();
			});
		ChromeOptions options = new ChromeOptions().setBinary(onPath("chromium"))
			.addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
					"--disable-background-networking", "--disable-component-update", "--disable-sync",
					"--window-size=1280,1000");
		if (System.getProperty("user.name").equals("root")) {
			options.addArguments("--no-sandbox");
		}
		options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
		this.browser = new ChromeDriver(
				new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(), options);
		this.cluster.closeLater(this.browser::quit);
		this.browser.manage().timeouts().implicitlyWait(Duration.ofSeconds(20));
		open("");
		find("#username").sendKeys("operator");
		find("#password").sendKeys("pw" + Keys.ENTER);
		find(".brand");
		this.browser.manage().logs().get("browser");
	}

	@AfterEach
	void noScriptOrPolicyErrorWasLogged() {
		this.gate.open();
		assertThat(this.browser.manage().logs().get("browser").getAll()).isEmpty();
	}

	@Test
	void failedJobIsFoundShownAsTextAndRetriedByKeyboard() {
		long id = this.node
			.awaitState(this.node.enqueue(JobRequest.of("plain", MARKUP).key(MARKUP).header(MARKUP, MARKUP)),
					JobState.FAILED)
			.id();
		await().until(() -> text(".tile.FAILED strong").equals("1"));
		open("/jobs");
		find("[name=error]").sendKeys("ONERROR" + Keys.ENTER);
		await().until(() -> this.browser.getCurrentUrl().contains("ONERROR"));
		assertThat(text("tbody")).contains(MARKUP);
		find("tbody a").sendKeys(Keys.ENTER);
		assertThat(text("#payload")).isEqualTo(JsonMapper.shared().writeValueAsString(MARKUP));
		assertThat(text("details pre")).contains(MARKUP, "at org.springframework");
		assertNothingWasInjected();
		this.node.script((job) -> {
		});
		find("[data-post='jobs/retry']").sendKeys(Keys.ENTER);
		assertThat(this.node.job(id).state()).as("before the confirmation").isEqualTo(JobState.FAILED);
		find("#confirm").sendKeys(Keys.ENTER);
		await().ignoreExceptions().until(() -> text("h1 .pill").equals("SUCCEEDED"));
	}

	@Test
	void bulkRetryIsSpreadAndSaysHowManyItChanged() {
		this.node.jobs().enqueueAll(Collections.nCopies(1_100, request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.failed") == 1_100);
		this.node.container().stop();
		open("");
		find("#failures button").sendKeys(Keys.ENTER);
		find("dialog input").sendKeys("2 Days" + Keys.ENTER);
		await().until(() -> text("#outcome").equals("Done: 1,100 changed."));
		assertThat(this.cluster.database().count("pgbroker.job WHERE run_at > now() + interval '1 day'"))
			.isBetween(400L, 700L);
	}

	@Test
	void everyPageKeepsMarkupAsTextAndFitsANarrowScreen() throws IOException {
		screenshot("empty");
		long group = this.node.bean(JobGroups.class).open(MARKUP, null, null);
		long failed = this.node
			.awaitState(this.node.enqueue(JobRequest.of("plain", Map.of("orderId", 42)).group(group).key("42")),
					JobState.FAILED)
			.id();
		long running = this.node.enqueue(request("other").group(group));
		long blocked = this.node.enqueue(request(MARKUP).dependsOn(failed, running));
		this.node.jobs()
			.enqueueAll(List.of(request("order.ship").dependsOn(blocked), request("invoice.send").dependsOn(blocked),
					request(MARKUP).tenant(MARKUP)));
		this.node.bean(JobSchedules.class)
			.create(ScheduleRequest.cron(MARKUP, "0 9 * * MON", request("order.repeat")).zone("Asia/Tokyo"));
		Stream.of(TestKafka.newTopic(), "__consumer_offsets")
			.forEach((topic) -> this.node.bean(OutboxTemplate.class).send(topic, MARKUP, "v"));
		await().until(() -> this.node.bean(OutboxAdmin.class).status().parked() == 1
				&& this.node.bean(JobAdmin.class).inspect(running).orElseThrow().progress() != null);
		for (String page : List.of("", "/jobs", "/jobs/" + failed, "/jobs/" + running, "/jobs/" + blocked, "/groups",
				"/schedules", "/nodes", "/outbox")) {
			for (int width : new int[] { 1280, 390 }) {
				this.browser.executeCdpCommand("Emulation.setDeviceMetricsOverride",
						Map.of("width", width, "height", 1000, "deviceScaleFactor", 1, "mobile", false));
				this.browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("features",
						List.of(Map.of("name", "prefers-color-scheme", "value", (width < 1000) ? "dark" : "light"))));
				open(page);
				screenshot(width + page.replace('/', '-'));
				assertNothingWasInjected();
				assertThat(this.browser.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
					.as("%s fits %d", page, width)
					.isEqualTo(true);
			}
		}
		open("/schedules");
		find("[data-post='schedules/trigger']").sendKeys(Keys.ENTER);
		assertThat(text("#question")).contains(MARKUP);
		screenshot("dialog");
		find("#confirm").click();
		await().until(() -> this.cluster.database().count("pgbroker.firing") == 1);
	}

	private void assertNothingWasInjected() {
		assertThat(this.browser.executeScript("return document.querySelectorAll('#injected, img[onerror]').length"))
			.isEqualTo(0L);
	}

	private void open(String path) {
		this.browser.get(TestWeb.url(this.node) + "/pgbroker" + path);
	}

	private WebElement find(String selector) {
		return this.browser.findElement(By.cssSelector(selector));
	}

	/**
	 * In one step, since a live part can be replaced at any moment.
	 */
	private String text(String selector) {
		find(selector);
		return (String) this.browser.executeScript("return document.querySelector(arguments[0]).textContent", selector);
	}

	private void screenshot(String name) throws IOException {
		Files.write(Files.createDirectories(Path.of("target", "screenshots")).resolve(name + ".png"),
				this.browser.getScreenshotAs(OutputType.BYTES));
	}

	private static File onPath(String program) {
		return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
			.map((folder) -> new File(folder, program))
			.filter(File::canExecute)
			.findFirst()
			.orElseThrow(() -> new IllegalStateException(program + " is not on the PATH"));
	}

}
