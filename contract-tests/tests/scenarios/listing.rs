//! LIST.

use crate::prelude::*;

fn pages(world: &World, mut request: Value) -> Vec<Vec<String>> {
    let mut pages = vec![];
    loop {
        let listed = world.run(&request);
        let models = listed.ok().event()["resourceModels"].as_array().unwrap();
        pages.push(models.iter().map(|model| model["Name"].as_str().unwrap().to_owned()).collect());
        request["nextToken"] = listed.event()["nextToken"].clone();
        if request["nextToken"].is_null() {
            return pages;
        }
    }
}

#[test]
fn every_own_document_is_listed_once_across_pages_even_empty_ones() {
    for empty_pages in [false, true] {
        let world = World::default();
        world.configure(|settings| settings.empty_pages = empty_pages);
        let names: Vec<String> = (0..120).map(|number| format!("Doc{number:03}")).collect();
        names.iter().for_each(|name| drop(world.outside(CREATE, doc("one", json!({"Name": name})))));
        // `cfn test` sends a whole model, which is no filter.
        let pages = pages(&world, world.cloud_control().request("LIST", &plain("one")));
        assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [50, 50, 20]);
        assert_eq!(pages.concat(), names);
    }
}

#[test]
fn a_page_of_released_documents_is_skipped_and_max_results_is_kept() {
    let world = World::default();
    deployed(&world, under("Retain", doc("one", json!({"Name": "Doc0"})))).delete().ok();
    for name in ["Doc1", "Doc2"] {
        deployed(&world, doc("one", json!({"Name": name})));
    }
    let mut request = world.cloud_control().request("LIST", &Value::Null);
    request["maxResults"] = 1.into();
    assert_eq!(pages(&world, request), [["Doc1"], ["Doc2"]]);
}

#[test]
fn a_page_costs_one_call_and_a_run_of_empty_ones_at_most_twenty_five() {
    let world = World::default();
    for number in 0..26 {
        deployed(&world, under("Retain", doc("one", json!({"Name": format!("Doc{number:02}")})))).delete().ok();
    }
    let mut request = world.cloud_control().request("LIST", &Value::Null);
    assert_eq!(world.run(&request).ok().actions(), ["ListDocuments"]);
    request["maxResults"] = 1.into();
    let listed = world.run(&request);
    assert_eq!((listed.ok().calls.len(), listed.event()["nextToken"].is_string()), (25, true));
}
