mod examples;
mod overlays;
mod tables;
