//! Headless Chromium, driven through its DevTools protocol.

use std::net::TcpStream;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::{Message, WebSocket};

use super::{Image, Running, eventually};

pub struct Browser {
    socket: WebSocket<TcpStream>,
    /// The one that calls go to.
    pub tab: Value,
    calls: u64,
    _process: Running,
    pub folder: TempDir,
}

impl Browser {
    pub fn new(scale: f64) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("chromium");
        command.args(["--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-port=0"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
        // The pages that Chromium loads for itself cost four fifths of a start.
        command.args([
            "--no-startup-window",
            "--disable-extensions",
            "--disable-component-extensions-with-background-pages",
        ]);
        command.arg("--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI");
        command.args(["--force-color-profile=srgb", &format!("--force-device-scale-factor={scale}")]);
        // Chromium's sandbox does not start for root.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", folder.path().display())).stderr(Stdio::null());
        let _process = Running(command.spawn().expect("chromium"));

        let (port, path) = eventually("Chromium listens", || {
            let text = std::fs::read_to_string(folder.path().join("DevToolsActivePort")).ok()?;
            text.split_once('\n').map(|(port, path)| (port.to_owned(), path.to_owned()))
        });
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://127.0.0.1:{port}{path}"), stream).unwrap();
        let mut browser = Self { socket, tab: Value::Null, calls: 0, _process, folder };
        browser.call(
            "Browser.grantPermissions",
            json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
        );
        browser
            .call("Browser.setDownloadBehavior", json!({ "behavior": "allow", "downloadPath": browser.folder.path() }));
        browser.new_tab();
        browser
    }

    /// Calls go to it from now on. It has a window of its own, as a hidden tab draws nothing.
    pub fn new_tab(&mut self) {
        self.tab = Value::Null;
        let blank = json!({ "url": "about:blank", "newWindow": true });
        let target = self.call("Target.createTarget", blank)["targetId"].take();
        self.tab =
            self.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        self.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        self.call("Runtime.enable", json!({}));
    }

    /// Fails if the page has thrown an exception meanwhile.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.tab.is_null() {
            request["sessionId"] = self.tab.clone();
        }
        self.socket.send(Message::text(request.to_string())).unwrap();
        loop {
            let mut reply: Value = serde_json::from_slice(&self.socket.read().unwrap().into_data()).unwrap();
            assert!(reply["error"].is_null() && reply["method"] != "Runtime.exceptionThrown", "{method}: {reply}");
            if reply["id"] == self.calls {
                return reply["result"].take();
            }
        }
    }

    /// The value of some JavaScript; null if it throws.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    pub fn resize(&mut self, [width, height]: [u32; 2]) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn key(&mut self, key: &str, code: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key, "code": code }));
        }
    }

    /// Replaces what a field holds, and leaves the caret in it.
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.click(selector);
        let clear = json!({ "type": "keyDown", "key": "Backspace", "commands": ["selectAll", "deleteBackward"] });
        self.call("Input.dispatchKeyEvent", clear);
        self.call("Input.insertText", json!({ "text": text }));
    }

    pub fn click(&mut self, selector: &str) {
        let at = self.point_in(selector, 0.5);
        self.drag(at, at, false);
    }

    /// Two fingers on a touch screen, which move from one distance on each side of a point to another.
    pub fn pinch(&mut self, [x, y]: [f64; 2], [from, to]: [f64; 2]) {
        let fingers = |reach: f64| json!([{ "id": 0, "x": x - reach, "y": y }, { "id": 1, "x": x + reach, "y": y }]);
        for (kind, points) in [("touchStart", fingers(from)), ("touchMove", fingers(to)), ("touchEnd", json!([]))] {
            self.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": points }));
        }
    }

    /// With the left button. A drag to where it began is a click.
    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2], with_shift: bool) {
        for (kind, [x, y], buttons) in [("mousePressed", from, 1), ("mouseMoved", to, 1), ("mouseReleased", to, 0)] {
            let mut event =
                json!({ "type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1 });
            event["modifiers"] = json!(if with_shift { 8 } else { 0 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// A point at some share of an element's width.
    pub fn point_in(&mut self, selector: &str, share: f64) -> [f64; 2] {
        self.evaluate(&format!("document.querySelector({selector:?}).scrollIntoView({{ block: 'nearest' }})"));
        let rect = format!("document.querySelector({selector:?}).getBoundingClientRect()");
        serde_json::from_value(self.evaluate(&format!("(r => [r.x + {share} * r.width, r.y + r.height / 2])({rect})")))
            .unwrap()
    }

    pub fn image(&mut self) -> Image {
        let screenshot = self.call("Page.captureScreenshot", json!({}));
        Image::decode(&BASE64_STANDARD.decode(screenshot["data"].as_str().unwrap()).unwrap())
    }
}
