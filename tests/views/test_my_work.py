from annotator.actions import annotating
from annotator.actions.assignments import assign_next
from tests.helpers import pool


def test_a_new_answer_comes_first_and_every_question_can_be_found(client, project, lead, first):
    pool(project, 1)
    annotation = assign_next(project, first)
    questions = [annotating.ask(annotation, f"Question {number}?", None) for number in range(30)]
    annotating.answer(questions[0], "The oldest answer.", lead)
    client.force_login(first)

    def shown(query=""):
        return client.get(f"/projects/study/my-work/{query}").text

    assert "The oldest answer." in shown() and "All 30 questions" in shown()
    annotating.mark_answers_seen(annotation)
    pages = shown("?show=questions") + shown("?show=questions&page=2")
    assert [pages.count(question.text) for question in questions] == [1] * 30
    assert "The oldest answer." in pages
