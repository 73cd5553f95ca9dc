//! Source code as blocks, found by indentation alone, so that one reader serves every language.

use std::ops::Range;

/// A line with all that is indented below it, the decorators above it, and its closing brackets.
#[derive(Debug, Clone)]
pub struct Block<'t> {
    /// Its lines, without blank ones and comments.
    pub lines: Vec<&'t str>,
    /// How many of them are decorators or attributes.
    lead: usize,
    /// Its lines' numbers in the file, from 0.
    pub span: Range<usize>,
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with("//") || line == "#" || line.starts_with("# ")
}

fn is_decorator(line: &str) -> bool {
    let line = line.trim();
    line.starts_with('@') || (line.starts_with("#[") && line.ends_with([']', '(']))
}

fn closes(line: &str) -> bool {
    let line = line.trim();
    line.starts_with(['}', ')', ']', '{']) || ["end", "fi", "done", "esac", "else", "else:"].contains(&line)
}

pub fn of_file(text: &str) -> Vec<Block<'_>> {
    split(text.lines().enumerate())
}

fn split<'t>(lines: impl Iterator<Item = (usize, &'t str)>) -> Vec<Block<'t>> {
    let mut blocks: Vec<Block<'t>> = Vec::new();
    for (number, line) in lines.filter(|(_, line)| !is_comment(line)) {
        let inside = |block: &Block<'_>| indent(line) > indent(block.lines[0]) || closes(line);
        match blocks.last_mut() {
            Some(block) if block.lead == block.lines.len() || inside(block) => {
                if block.lead == block.lines.len() && (is_decorator(line) || inside(block)) {
                    block.lead += 1;
                }
                block.lines.push(line);
                block.span.end = number + 1;
            }
            _ => blocks.push(Block {
                lines: vec![line],
                lead: usize::from(is_decorator(line)),
                span: number..number + 1,
            }),
        }
    }
    blocks
}

/// Text with no layout: what a formatter would leave alone.
fn squeezed(lines: &[&str]) -> String {
    let text: String = lines.concat().chars().filter(|c| !c.is_whitespace()).collect();
    text.replace('\'', "\"").replace(",)", ")").replace(",]", "]").replace(",}", "}")
}

impl<'t> Block<'t> {
    pub fn header(&self) -> &'t str {
        self.lines.get(self.lead).map_or("", |line| line.trim())
    }

    pub fn decorators(&self) -> String {
        squeezed(&self.lines[..self.lead])
    }

    /// Its decorators and its header, which tell it from its neighbours.
    pub fn opening(&self) -> String {
        squeezed(&self.lines[..self.lines.len().min(self.lead + 1)])
    }

    /// Its text without layout. Where indentation is syntax, each line's depth counts too.
    pub fn content(&self, indentation_counts: bool) -> String {
        let mut depths: Vec<usize> = self.lines.iter().map(|line| indent(line)).collect();
        depths.dedup();
        let steps =
            depths.windows(2).filter(|_| indentation_counts).map(|pair| if pair[1] > pair[0] { '>' } else { '<' });
        squeezed(&self.lines).chars().chain(steps).collect()
    }

    pub fn children(&self) -> Vec<Self> {
        let depth = indent(self.lines[0]);
        split(self.lines.iter().copied().enumerate().skip(self.lead + 1).filter(|(_, line)| indent(line) > depth))
    }

    /// Whether its decorators or its header hold one of these marks, which are written without spaces.
    pub fn is_marked(&self, marks: impl IntoIterator<Item = &'static str>) -> bool {
        let opening = self.opening();
        marks.into_iter().any(|mark| opening.contains(mark))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_line_of_code_is_in_exactly_one_block(text in r"(( |\t){0,3}(@a|#\[b\]|\}|// c|fn é\(\) \{|x)?\n){0,12}") {
            let blocks = of_file(&text);
            let code: Vec<&str> = text.lines().filter(|line| !is_comment(line)).collect();
            prop_assert_eq!(blocks.iter().flat_map(|block| block.lines.clone()).collect::<Vec<_>>(), code);
            prop_assert!(blocks.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
            for block in blocks {
                prop_assert!(block.children().len() < block.lines.len());
                prop_assert!(block.content(true).starts_with(&block.decorators()[..block.decorators().len().min(1)]));
            }
        }
    }
}
