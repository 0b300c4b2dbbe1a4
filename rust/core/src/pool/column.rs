//! A value for each slot, which costs next to nothing where neighbours have the same.

const BLOCK: usize = 128;

enum Block<T> {
    Same(T),
    Each(Box<[T; BLOCK]>),
}

/// A slot that was never set has the default.
#[derive(Default)]
pub struct Column<T> {
    blocks: Vec<Block<T>>,
    varied_count: usize,
}

impl<T: Copy + Default + PartialEq> Column<T> {
    #[inline]
    pub fn get(&self, slot: u32) -> T {
        match self.blocks.get(slot as usize / BLOCK) {
            None => T::default(),
            Some(Block::Same(value)) => *value,
            Some(Block::Each(values)) => values[slot as usize % BLOCK],
        }
    }

    pub fn set(&mut self, slot: u32, value: T) {
        let (index, place) = (slot as usize / BLOCK, slot as usize % BLOCK);
        if self.blocks.len() <= index {
            self.blocks.resize_with(index + 1, || Block::Same(T::default()));
        }
        match &mut self.blocks[index] {
            Block::Same(same) if *same == value => {}
            Block::Same(same) => {
                let mut values = Box::new([*same; BLOCK]);
                values[place] = value;
                self.blocks[index] = Block::Each(values);
                self.varied_count += 1;
            }
            Block::Each(values) => values[place] = value,
        }
    }

    /// For a column whose slots are first set in order, and never read before that.
    pub fn fill(&mut self, slot: u32, value: T) {
        if slot as usize == self.blocks.len() * BLOCK {
            self.blocks.push(Block::Same(value));
        }
        self.set(slot, value);
    }

    pub fn resident_bytes(&self) -> usize {
        super::vec_bytes(&self.blocks) + self.varied_count * size_of::<[T; BLOCK]>()
    }
}
