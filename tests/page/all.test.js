// One process, so that all the tests share one browser.
import "./figures.test.js";
import "./investigating.test.js";
import "./charts.test.js";
import "./reading.test.js";
