//! A user of the page.

use serde_json::json;

use super::browser::Browser;
use super::{Copied, Image, eventually};

impl Browser {
    pub fn showing(address: &str) -> Self {
        let mut browser = Self::new(1.0);
        browser.show(address);
        browser
    }

    /// Opens a small page, and waits for its first picture.
    #[track_caller]
    pub fn show(&mut self, address: &str) {
        self.open(address);
        self.wait_for_picture();
    }

    pub fn open(&mut self, address: &str) {
        self.resize([610, 300]);
        self.call("Page.navigate", json!({ "url": address }));
    }

    /// Waits until some JavaScript is true.
    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        eventually(condition, || (self.evaluate(condition) == true).then_some(()));
    }

    #[track_caller]
    pub fn wait_for_picture(&mut self) {
        self.wait_for("document.getElementById('picture').ariaBusy === 'false'");
    }

    /// Empty if the element is hidden.
    pub fn text(&mut self, id: &str) -> String {
        let text =
            self.evaluate(&format!("(e => e.checkVisibility() ? e.textContent : '')(document.getElementById('{id}'))"));
        text.as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, id: &str, part: &str) {
        eventually(&format!("#{id} says {part:?}"), || self.text(id).contains(part).then_some(()));
    }

    /// What a field or a list holds.
    pub fn value(&mut self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).value")).as_str().unwrap().to_owned()
    }

    /// Picks from a drop-down list, whose menu the protocol cannot reach.
    pub fn choose(&mut self, name: &str, value: &str) {
        let list = format!("document.querySelector('[name={name}]')");
        self.evaluate(&format!("{list}.value = '{value}'; {list}.dispatchEvent(new Event('change'))"));
    }

    /// Presses C until the command is as wanted.
    #[track_caller]
    pub fn copy(&mut self, wanted: impl Fn(&Copied) -> bool) -> Copied {
        // Another tab may have left its command there.
        self.evaluate("navigator.clipboard.writeText('')");
        eventually("the copied command is as wanted", || {
            self.key("c", "KeyC");
            let copied = Copied::new(self.evaluate("navigator.clipboard.readText()").as_str()?);
            println!("{copied:?}");
            Some(copied).filter(|copied| !copied.0.is_empty() && wanted(copied))
        })
    }

    /// The same, and the page must then show that command's picture, pixel for pixel.
    #[track_caller]
    pub fn settled(&mut self, wanted: impl Fn(&Copied) -> bool) -> (Copied, Image) {
        let copied = self.copy(wanted);
        let picture = copied.render();
        eventually("the page shows the picture", || {
            self.key("Escape", "Escape");
            self.image().starts_with(&picture).then_some(())
        });
        (copied, picture)
    }

    /// Waits for the first picture that is saved.
    pub fn download(&self) -> Image {
        let saved = self.folder.path().join("shellvox.png");
        eventually("the picture is downloaded", || saved.exists().then_some(()));
        Image::open(&saved)
    }
}
