//! What happened in the present history, told only if it breaks a promise.

use std::cell::RefCell;

thread_local!(static STORY: RefCell<Vec<String>> = const { RefCell::new(vec![]) });

pub fn tell(line: String) {
    STORY.with_borrow_mut(|story| story.push(line));
}

pub fn take() -> String {
    STORY.take().join("\n")
}
