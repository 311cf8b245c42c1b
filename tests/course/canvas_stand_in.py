"""A Canvas on loopback, and its file store on another port.

It follows Canvas's source: `submissions_api_controller.rb`, `api/v1/submission.rb`,
`abstract_assignment.rb`, `submission.rb`, and the API's pages on paging, throttling and uploads.
"""

import itertools
import math
from datetime import datetime, timezone
from urllib.parse import urlencode

from flask import Flask, abort, jsonify, redirect, request
from stand_in import DAY, DUE, StandIn

TOKEN = "7~Zq3secretKq9"
TEACHER, TEST_STUDENT = 1, 99
COURSE = "/api/v1/courses/12"
ASSIGNMENT = f"{COURSE}/assignments/34"


def iso(seconds):
    return seconds and datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Submission:
    def __init__(self):
        self.versions, self.comments, self.due = [], [], DUE
        self.entered = self.grader = self.status = None
        self.excused, self.posted, self.matches = False, False, True


class Canvas(StandIn):
    token, SAVE, DOWNLOAD = TOKEN, "PUT .*/{}", "GET /stored/.*"

    def __init__(self):
        super().__init__()
        self.assignment = {
            **{"id": 34, "name": "HW 3", "points_possible": 100.0, "grading_type": "points"},
            **{"due_at": iso(DUE), "published": True, "group_category_id": None},
            **{"grade_group_students_individually": False, "post_manually": False},
            **{"anonymize_students": False, "moderated_grading": False, "grades_published": True},
        }
        self.names, self.submissions, self.groups, self.files = {}, {}, {}, {}
        self.late_percent, self.max_per_page = None, 100
        self.seen_by_store, self._ids = [], itertools.count(9001)
        self.enrol(TEST_STUDENT, "Test Student")
        self.site, self.store = self.serve(self._api()), self.serve(self._store())
        self.address = f"{self.site}/courses/12/assignments/34"

    def enrol(self, id, name=None):
        self.names.setdefault(id, name or f"S{id}")
        return self.submissions.setdefault(id, Submission())

    def group(self, id, *members):
        self.assignment["group_category_id"] = 5
        for other in self.groups.values():
            other -= set(members)
        self.groups.setdefault(id, set()).update(members)
        for member in members:
            self.enrol(member)

    def hand_in(self, id, code, at=DUE - DAY, name="hw.py"):
        file = self._keep(name, code if isinstance(code, bytes) else code.encode())
        for member in self._team(id):
            own = self.enrol(member)
            own.versions.append({"at": at, "file": file, "group": self._group_of(id)})
            own.matches = own.entered is None

    def grade(self, id, points, grader=TEACHER):
        alone = self.assignment["grade_group_students_individually"]
        for member in [id] if alone else self._team(id):
            own = self.enrol(member)
            if member == id or not own.excused:
                own.entered, own.grader, own.excused, own.matches = points, grader, False, True
                own.posted |= not self.assignment["post_manually"]

    @property
    def grades(self):
        return {id: self._score(s) for id, s in self.submissions.items() if s.entered is not None}

    def pages(self, id):
        return [self.files[file][1].decode() for _, file in self.submissions[id].comments]

    def _keep(self, name, content):
        id = next(self._ids)
        self.files[id] = name, content
        return id

    def _group_of(self, id):
        return next((group for group, members in self.groups.items() if id in members), None)

    def _team(self, id):
        return self.groups.get(self._group_of(id), [id])

    def _seconds_late(self, own):
        return max(0, own.versions[-1]["at"] - own.due) if own.versions and own.due else 0

    def _score(self, own):
        days = 0 if own.status else math.ceil(self._seconds_late(own) / DAY)
        return own.entered and max(0, own.entered - days * (self.late_percent or 0))

    def _attachment(self, id):
        name, content = self.files[id]
        url = f"{self.site}/files/{id}/download?download_frd=1&verifier=opens-{id}"
        return {"id": id, "display_name": name, "size": len(content), "url": url}

    def _json(self, id):
        own, include = self.submissions[id], request.args.getlist("include[]")

        def version(number):
            found = own.versions[number - 1] if number else {}
            fields = {"user_id": id, "attempt": number or None, "body": None, "url": None}
            if found:
                fields["attachments"] = [self._attachment(found["file"])]
            if "group" in include:
                fields["group"] = {"id": found.get("group"), "name": None}
            return fields | {"submitted_at": iso(found.get("at"))}

        fields = version(len(own.versions)) | {
            **{"score": self._score(own), "entered_score": own.entered, "grader_id": own.grader},
            **{"excused": own.excused or None, "posted_at": iso(DUE) if own.posted else None},
            **{"cached_due_date": iso(own.due), "grade_matches_current_submission": own.matches},
            **{"late_policy_status": own.status, "seconds_late": self._seconds_late(own)},
        }
        if "submission_history" in include:
            fields["submission_history"] = [*map(version, range(1, len(own.versions) + 1) or [0])]
        if "submission_comments" in include:
            fields["submission_comments"] = [
                {"id": file, "comment": text, "attachments": [self._attachment(file)]}
                for text, file in own.comments
            ]
        return fields

    def _paged(self, items, shown=lambda item: item):
        size = min(request.args.get("per_page", 10, int), self.max_per_page)
        page = request.args.get("page", 1, int)
        response = jsonify([shown(item) for item in items[(page - 1) * size : page * size]])
        if page * size < len(items):
            query = urlencode(request.args.to_dict(False) | {"page": page + 1}, doseq=True)
            response.headers["Link"] = f'<{request.base_url}?{query}>; rel="next"'
        return response

    def _api(self):
        app = Flask("canvas")

        @app.before_request
        def admit():
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                errors = {"errors": [{"message": "Invalid access token."}]}
                return errors, 401, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
            return None

        @app.get(COURSE)
        def course():
            return {"id": 12, "time_zone": "America/Denver"}

        @app.get(ASSIGNMENT)
        def assignment():
            return self.assignment

        @app.get(f"{COURSE}/late_policy")
        def late_policy():
            if self.late_percent is None:
                abort(404)
            return {"late_policy": {"late_submission_deduction_enabled": bool(self.late_percent)}}

        @app.get(f"{COURSE}/sections")
        def sections():
            return self._paged([{"id": 3, "name": "Morning"}])

        @app.get("/api/v1/group_categories/5/groups")
        def groups():
            return self._paged([{"id": id, "name": f"Team {id}"} for id in self.groups])

        @app.get(f"{COURSE}/users")
        def users():
            def user(id):
                groups = [group for group in [self._group_of(id)] if group]
                ids = {"id": id, "name": self.names[id], "sis_user_id": None, "login_id": f"u{id}"}
                return ids | {"enrollments": [{"course_section_id": 3}], "group_ids": groups}

            return self._paged([id for id in self.names if id != TEST_STUDENT], user)

        @app.get(f"{ASSIGNMENT}/submissions")
        def submissions():
            return self._paged(sorted(self.submissions), self._json)

        @app.get(f"{COURSE}/students/submissions")
        def of_students():
            ids = request.args.getlist("student_ids[]", int)
            if len(ids) > 100:
                return {"error": "too many students"}, 400
            return self._paged([id for id in ids if id in self.submissions], self._json)

        @app.put(f"{ASSIGNMENT}/submissions/<int:id>")
        def update(id):
            form = request.form
            if grade := form.get("submission[posted_grade]"):
                if not self.assignment["grades_published"]:
                    return {"status": "unauthorized"}, 401
                self.grade(id, float(grade))
            if "comment[text_comment]" in form:
                comment = form["comment[text_comment]"], int(form["comment[file_ids][]"])
                self.submissions[id].comments.append(comment)
            return self._json(id)

        @app.post(f"{ASSIGNMENT}/submissions/<int:id>/comments/files")
        def preflight(id):
            signed = {"filename": request.form["name"], "signature": "signed"}
            return {"upload_url": f"{self.store}/upload", "upload_params": signed}

        @app.get("/api/v1/files/<int:id>/create_success")
        def confirm(id):
            return self._attachment(id)

        @app.get("/files/<int:id>/download")
        def download(id):
            return redirect(f"{self.store}/stored/{id}")

        return app

    def _store(self):
        app = Flask("store")

        @app.before_request
        def watch():
            self.seen_by_store.append(f"{request.url} {request.headers} {request.get_data()}")

        @app.get("/stored/<int:id>")
        def stored(id):
            return self.files[id][1]

        @app.post("/upload")
        def upload():
            if set(request.form) != {"filename", "signature"}:
                abort(403)
            id = self._keep(request.form["filename"], request.files["file"].read())
            return redirect(f"{self.site}/api/v1/files/{id}/create_success?uuid=u", 303)

        return app
