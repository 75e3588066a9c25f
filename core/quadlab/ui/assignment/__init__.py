"""The assignment page: a student's side, and a teacher's form and grader."""

from pathlib import Path

STYLE = f"<style>{(Path(__file__).parent / 'assignment.css').read_text(encoding='utf-8')}</style>"
