"""The pages of the rating study. Nothing on them says where a clip came from."""

import flask
from werkzeug import Response

from ddgan_tf.web.hosting import new_app
from ddgan_tf.web.ratings import CRITERIA, SCALE, Study

QUESTIONS = dict(
    zip(
        CRITERIA,
        (
            "How real does it look?",
            "How well does it show the caption?",
            "How smoothly do its frames follow each other?",
        ),
        strict=True,
    )
)


def create_study_page(study: Study) -> flask.Flask:
    app = new_app()

    def rater() -> str:
        return " ".join(flask.request.values.get("rater", "").casefold().split())[:100]

    @app.get("/")
    def page() -> str:
        turn = study.turn(rater()) if rater() else None
        return flask.render_template("study.html", rater=rater(), turn=turn, questions=QUESTIONS, scale=SCALE)

    @app.post("/")
    def rate() -> Response:
        request = flask.request
        if request.origin not in (None, request.host_url.rstrip("/")):
            flask.abort(403, "Ratings are taken only from the study's own page.")
        clip, scores = request.form.get("clip", 0, int), [request.form.get(name, 0, int) for name in CRITERIA]
        if not rater() or clip not in study.captions or any(score not in SCALE for score in scores):
            flask.abort(400, "A rating needs a name, a clip, and three scores from 1 to 10. Go back and try again.")
        study.rate(rater(), clip, scores, request.form.get("comment", ""))
        return flask.redirect(flask.url_for("page", rater=rater()), 303)

    @app.get("/clip/<int:clip>.gif")
    def gif(clip: int) -> flask.Response:
        if clip not in study.captions:
            flask.abort(404)
        return flask.Response(study.gif(clip), mimetype="image/gif", headers={"Cache-Control": "no-store"})

    return app
