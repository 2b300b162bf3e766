"""`ddgan lesson "number bonds to 10"` for Manim, with the same timing. Its text needs no LaTeX."""

from manim import FadeIn, Rectangle, Scene, Text, VGroup

THINK, FADE, ANSWER = 3, 0.3, 4


class NumberBonds(Scene):
    def construct(self) -> None:
        for part in range(11):
            box = Rectangle(width=3.2, height=2.4)
            before, answer, after = (Text(text, font_size=160) for text in (f"{part} +", f"{10 - part}", "= 10"))
            self.add(VGroup(before, box, after).arrange(buff=0.6))
            self.wait(THINK)
            self.play(FadeIn(answer.move_to(box)), run_time=FADE)
            self.wait(ANSWER - FADE)
            self.clear()
