//! What a row of a column can be: a spec, or a plan that has no specs yet.

use crate::features::board::{Card, Need, PlanCard};
use crate::spec::SpecId;

#[derive(Clone, Copy)]
pub enum Item<'b> {
    Plan(&'b PlanCard),
    Spec(&'b Card),
}

/// Names an item, so that the selection can follow it from one board to the next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ItemId {
    Plan(String),
    Spec(SpecId),
}

impl<'b> Item<'b> {
    pub fn id(self) -> ItemId {
        match self {
            Self::Plan(plan) => ItemId::Plan(plan.id.clone()),
            Self::Spec(card) => ItemId::Spec(card.id.clone()),
        }
    }

    pub fn is(self, id: &ItemId) -> bool {
        match (self, id) {
            (Self::Plan(plan), ItemId::Plan(id)) => plan.id == *id,
            (Self::Spec(card), ItemId::Spec(id)) => card.id == *id,
            _ => false,
        }
    }

    pub fn title(self) -> &'b str {
        match self {
            Self::Plan(plan) => &plan.idea,
            Self::Spec(card) => &card.title,
        }
    }

    pub fn need(self) -> Option<Need> {
        match self {
            Self::Plan(_) => Some(Need::Answer),
            Self::Spec(card) => card.need,
        }
    }
}
