mod broken_files;
mod examples;
mod overlays;
mod real_files;
mod tables;
