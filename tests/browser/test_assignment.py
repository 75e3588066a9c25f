import quadlab
from tests.assignment.support import LINK, OF_EACH_LAB, SOLVED

SCENE_WORDS = "[...document.querySelectorAll('.ql-player text')].map((one) => one.textContent).join(' ')"


def test_a_student_copies_a_link_that_the_teacher_grades(visit):
    student = visit(
        SOLVED.split("/")[-1].replace("ki=11.5", "ki=11.25"), permissions=["clipboard-read", "clipboard-write"]
    )
    with student.new_run():
        student.nudge("ki")
    labels = student.page.evaluate(SCENE_WORDS)
    assert "weight" in labels and " N" not in labels
    student.page.locator(".st-key-ql-link-answer").get_by_role("button").click()
    copied = student.page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(student.page.url.split("?")[0])

    teacher = visit("assignment", ready="[data-testid=stSlider]")
    teacher.page.get_by_role("tab", name="Grade").click()
    content = f"student;link\n41207;{copied}\n=Zoë;\n".encode("cp1252")
    teacher.page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    teacher.page.get_by_text("paste the assignment's link").wait_for()
    teacher.page.get_by_label("The link that your students were given").fill(LINK)
    teacher.page.keyboard.press("Enter")
    _, passed, absent = teacher.download("Grades as CSV").decode("utf-8-sig").splitlines()
    assert passed.startswith("41207,yes,") and absent == "'=Zoë,,,,,no link was handed in"


def test_each_labs_picture_is_drawn_for_a_student(visit):
    for lab, assignment in OF_EACH_LAB.items():
        student = visit(f"{quadlab.assign(lab, *assignment).link.split('/')[-1]}&student=ada")
        student.settle()
        student.pause()
