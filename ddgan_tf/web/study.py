"""The pages of the rating study. Nothing on them says where a clip came from."""

import flask
from werkzeug import Response

from ddgan_tf.web.hosting import new_app
from ddgan_tf.web.ratings import CRITERIA, MAX_NAME, SCALE, Study, Turn, rater_id

QUESTIONS = dict(
    zip(
        CRITERIA,
        (
            "How real does it look?",
            "How well does it show the caption?",
            "How smoothly does it move?",
        ),
        strict=True,
    )
)


def create_study_page(study: Study) -> flask.Flask:
    app = new_app()

    @app.before_request
    def check_origin() -> None:
        if flask.request.method == "POST" and flask.request.origin not in (None, flask.request.host_url.rstrip("/")):
            flask.abort(403, "Ratings are taken only from the study's own page.")

    def show(template: str, **values: object) -> flask.Response:
        page = flask.render_template(template, total=len(study.captions), questions=QUESTIONS, scale=SCALE, **values)
        # Going back then shows what is stored.
        return flask.Response(page, headers={"Cache-Control": "no-store"})

    def own_turns() -> tuple[str, str, list[Turn]]:
        """The id, name and turns of the rater in the address."""
        rater, names = rater_id(flask.request.args.get("rater", "")), study.names()
        if rater not in names:
            flask.abort(flask.redirect(flask.url_for("welcome"), 303))
        return rater, names[rater], study.turns(rater)

    @app.get("/")
    def welcome() -> flask.Response:
        return show("welcome.html", max_name=MAX_NAME)

    @app.post("/")
    def join() -> Response:
        name = flask.request.form.get("rater", "").strip()[:MAX_NAME]
        if not name:
            return show("welcome.html", max_name=MAX_NAME)
        if not study.join(name):
            done = sum(bool(turn.scores) for turn in study.turns(rater_id(name)))
            return show("welcome.html", max_name=MAX_NAME, taken=name, done=done)
        return flask.redirect(flask.url_for("carry_on", rater=name), 303)

    @app.get("/rate")
    def carry_on() -> Response:
        _, name, turns = own_turns()
        if place := next((place for place, turn in enumerate(turns, 1) if not turn.scores), None):
            return flask.redirect(flask.url_for("rate", place=place, rater=name), 303)
        return show("study.html", rater=name, place=len(turns) + 1, turn=None)

    # Each clip has its own address, so a form that a browser restores can be sent only for the clip that it showed.
    @app.route("/rate/<int(min=1):place>", methods=["GET", "POST"])
    def rate(place: int) -> Response:
        rater, name, turns = own_turns()
        if place > len(turns):
            return carry_on()
        if flask.request.method != "POST":
            return show("study.html", rater=name, place=place, turn=turns[place - 1])
        form = flask.request.form
        scores = [form.get(criterion, 0, int) for criterion in CRITERIA]
        if any(score not in SCALE for score in scores):
            flask.abort(400, "A rating needs three scores from 1 to 10. Go back and try again.")
        study.rate(rater, turns[place - 1].clip, scores, form.get("comment", ""))
        return flask.redirect(flask.url_for("rate", place=place + 1, rater=name), 303)

    @app.get("/clip/<int:clip>.gif")
    def gif(clip: int) -> flask.Response:
        if clip not in study.captions:
            flask.abort(404)
        return flask.Response(study.gif(clip), mimetype="image/gif", headers={"Cache-Control": "no-store"})

    return app
