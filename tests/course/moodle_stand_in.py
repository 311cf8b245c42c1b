"""A Moodle on loopback, below `/lms`.

It answers as Moodle 4.4 and 5.0 did, in the fields that are read, and keeps their oddities: errors
with HTTP 200, a batch that stops at its first error, and lists that leave things out.
"""

import json
import re
from collections import defaultdict
from urllib.parse import parse_qsl, quote

from flask import Flask, jsonify, request
from stand_in import DAY, DUE, StandIn

TOKEN = "0f3a5c7e9b1d2f4a6c8e0b2d4f6a8c1e"
TEACHER = 3
EDITOR = "assignfeedbackcomments_editor"


class Failure(Exception):
    def answer(self):
        return {"exception": "moodle_exception", "errorcode": self.args[0], "message": "No"}


class Mark:
    """The grade and feedback for one attempt of one student."""

    def __init__(self):
        self.grade, self.at, self.comment, self.format = -1, 0, "", 1
        self.files, self.embedded = {}, {}


class User:
    def __init__(self, name):
        self.name, self.due, self.extension, self.state = name, None, 0, ""
        self.override, self.locked, self.suspended, self.filtered = None, False, False, False
        self.marks, self.own_attempt = defaultdict(Mark), None


class Moodle(StandIn):
    """A request is known by its function and student, as in `submit_grading_form 101`."""

    token, SAVE, DOWNLOAD = TOKEN, "submit_grading_form {}", "pluginfile.php"

    def __init__(self):
        super().__init__()
        self.assignment = {
            **{"id": 34, "cmid": 56, "course": 12, "name": "HW 3", "grade": 100},
            **{"duedate": int(DUE), "teamsubmission": 0, "markingworkflow": 0},
            **{"blindmarking": 0, "revealidentities": 0, "preventsubmissionnotingroup": 0},
            **{"attemptreopenmethod": "manual", "maxattempts": -1},
        }
        self.feedback_plugins, self.grading_method = ["comments", "file"], None
        self.users, self.groups, self.own_groups = {}, {}, None
        self.attempts = defaultdict(list)
        self.stored, self.drafts, self.saves = [], [{}], []
        self.now = int(DUE + 30 * DAY)
        self.site = self.serve(self._app()) + "/lms"
        self.address = f"{self.site}/mod/assign/view.php?id=56&action=grading"

    def enrol(self, id, name=None):
        return self.users.setdefault(id, User(name or f"S{id}"))

    def group(self, id, *members):
        self.assignment["teamsubmission"] = 1
        self.groups[id] = members
        for member in members:
            self.enrol(member)

    def hand_in(self, id, code, at=DUE - DAY, name="hw.py", status="submitted", text=""):
        self.enrol(id)
        attempts = self.attempts[self._owner(id)]
        files = {name: self._keep(code if isinstance(code, bytes) else code.encode(), at)}
        attempts[-1:] = [{"status": status, "at": int(at), "files": files, "text": text}]
        for member in self.users:
            if self._owner(member) == self._owner(id):
                self.users[member].own_attempt = len(attempts) - 1

    def reopen(self, id):
        attempts = self.attempts[self._owner(id)]
        attempts.append({"status": "reopened", "at": self.now, "files": {}, "text": ""})
        self.users[id].own_attempt = len(attempts) - 1

    def grade(self, id, points, comment=None, **files):
        user, mark = self.enrol(id), self.mark(id)
        mark.grade, mark.at = -1 if points is None else points, self.now
        mark.comment = mark.comment if comment is None else comment
        mark.files |= {name: self._keep(content) for name, content in files.items()}
        if not self.assignment["teamsubmission"] and not self.attempts[self._owner(id)]:
            self.attempts[self._owner(id)] = [{"status": "new", "at": 1, "files": {}, "text": ""}]
            user.own_attempt = 0

    def mark(self, id):
        return self.users[id].marks[self._number(id)]

    @property
    def grades(self):
        """As in the gradebook, once they are released."""
        grades = {}
        for id, user in self.users.items():
            for _, mark in sorted(user.marks.items()):
                if mark.grade >= 0:
                    grades[id] = mark.grade if user.override is None else user.override
        return grades

    def pages(self, id):
        files = self.mark(id).files | self.mark(id).embedded
        return [self.content(files[name]).decode() for name in files if name.endswith(".html")]

    def content(self, file):
        return self.stored[file][0]

    def describe(self):
        function = request.form.get("wsfunction", "").removeprefix("mod_assign_")
        script = re.search(r"\w+\.php|$", request.path)[0]
        return f"{function or script} {request.form.get('userid', '')}".strip()

    def _keep(self, content, at=None):
        self.stored.append((content, int(at or self.now)))
        return len(self.stored) - 1

    def _owner(self, id):
        if not self.assignment["teamsubmission"]:
            return id, 0
        groups = [group for group, members in self.groups.items() if id in members]
        return 0, groups[0] if len(groups) == 1 else 0

    def _number(self, id):
        return max(0, len(self.attempts[self._owner(id)]) - 1)

    def _files(self, files):
        listed = []
        for name, file in files.items():
            content, at = self.stored[file]
            url = f"{self.site}/webservice/pluginfile.php/{file}/{quote(name)}"
            about = {"filesize": len(content), "fileurl": url, "timemodified": at}
            listed.append({"filename": name, "filepath": "/", **about})
        return [{"files": listed}]

    def _submission(self, owner, number):
        attempt = self.attempts[owner][number]
        plugins = [
            {"type": "onlinetext", "editorfields": [{"text": attempt["text"], "format": 1}]},
            {"type": "file", "fileareas": self._files(attempt["files"])},
            {"type": "comments"},
        ]
        ids = {"userid": owner[0], "groupid": owner[1], "attemptnumber": number}
        return ids | {
            "timemodified": attempt["at"],
            "status": attempt["status"],
            "plugins": plugins,
        }

    def _grade(self, id, number):
        mark = self.users[id].marks[number]
        fields = {"userid": id, "attemptnumber": number, "timemodified": mark.at}
        return fields | {"grade": f"{mark.grade:.5f}"}

    def _feedback(self, mark):
        text = {"text": mark.comment, "format": 0}  # whatever it really is
        plugins = [
            {"type": "comments", "fileareas": self._files(mark.embedded), "editorfields": [text]},
            {"type": "file", "fileareas": self._files(mark.files)},
        ]
        return [plugin for plugin in plugins if plugin["type"] in self.feedback_plugins]

    def _active(self, userid):
        if self.users[userid].suspended:
            raise Failure("suspended")
        return self.users[userid]

    @staticmethod
    def _table(name, rows):
        if not rows:
            return {"assignments": [], "warnings": [{"warningcode": "3", "message": "None found"}]}
        return {"assignments": [{"assignmentid": 34, name: rows}], "warnings": []}

    def core_webservice_get_site_info(self):
        return {"userid": TEACHER}

    def core_user_get_users_by_field(self, **_):
        return [{"id": TEACHER, "timezone": "Pacific/Auckland"}]

    def tool_mobile_get_config(self):
        zones = {"timezone": "Europe/London", "forcetimezone": "99", "numsections": 1}
        return {"settings": [{"name": name, "value": value} for name, value in zones.items()]}

    def core_course_get_course_module(self, cmid):
        if cmid != 56:
            raise Failure("invalidrecordunknown")
        method = [{"area": "submissions", "method": self.grading_method}]
        module = {"course": 12, "instance": 34, "modname": "assign"}
        return {"cm": module if self.own_groups else module | {"advancedgrading": method}}

    def core_group_get_activity_allowed_groups(self, cmid):
        return {"groups": [{"id": id, "name": f"Team {id}"} for id in self.own_groups or []]}

    def mod_assign_get_assignments(self, **_):
        configs = [{"plugin": name, "subtype": "assignfeedback"} for name in self.feedback_plugins]
        configs.append({"plugin": "file", "subtype": "assignsubmission"})
        return {"courses": [{"assignments": [self.assignment | {"configs": configs}]}]}

    def mod_assign_list_participants(self, groupid, **_):
        people = []
        for id, user in self.users.items():
            person = {
                "id": id,
                "fullname": user.name,
                "email": f"u{id}",
                "suspended": user.suspended,
            }
            if self.assignment["blindmarking"] and not self.assignment["revealidentities"]:
                person = {"id": id, "fullname": f"Participant {id % 100}"}
            if group := self._owner(id)[1]:
                person |= {"groupid": group, "groupname": f"Q&amp;A {group}"}
                person["groups"] = [{"id": group, "name": person["groupname"]}]
            if self.own_groups is None or id in self.groups.get(groupid, []):
                people.append(person)
        return people

    def mod_assign_get_submissions(self, **_):
        rows = [self._submission(o, len(found) - 1) for o, found in self.attempts.items() if found]
        for id, user in self.users.items():
            if self.assignment["teamsubmission"] and user.own_attempt is not None:
                own = {"userid": id, "groupid": 0, "attemptnumber": user.own_attempt}
                rows.append(own | {"timemodified": 1, "status": "submitted", "plugins": []})
        return self._table("submissions", rows)

    def mod_assign_get_grades(self, **_):
        latest = [(id, u.own_attempt) for id, u in self.users.items() if u.own_attempt in u.marks]
        return self._table("grades", [self._grade(*attempt) for attempt in latest])

    def mod_assign_get_user_flags(self, **_):
        rows = [
            {"userid": id, "extensionduedate": int(user.extension), "workflowstate": user.state}
            for id, user in self.users.items()
            if user.extension or user.state
        ]
        return self._table("userflags", rows)

    def mod_assign_get_participant(self, assignid, userid):
        user = self.users[userid]
        if user.filtered:
            raise Failure("userisfilteredout")
        return {"duedate": int(self.assignment["duedate"] if user.due is None else user.due)}

    def mod_assign_get_submission_status(self, assignid, userid):
        user, owner, number = self._active(userid), self._owner(userid), self._number(userid)
        last = {"gradingstatus": user.state or "notmarked"}
        if self.attempts[owner]:
            last["submission" if owner[0] else "teamsubmission"] = self._submission(owner, number)
        status = {"lastattempt": last, "previousattempts": []}
        mark = user.marks.get(number)
        withheld = self.assignment["markingworkflow"] and user.state != "released"
        shown = mark and (mark.comment or mark.files or not self.assignment["blindmarking"])
        if shown and not withheld:
            grade = self._grade(userid, number)
            status["feedback"] = {"grade": grade, "plugins": self._feedback(mark)}
            space = " " if self.grading_method else "&nbsp;"
            status["feedback"]["gradefordisplay"] = f"{grade['grade']}{space}/{space}100.00"
        for earlier in reversed(range(number)):
            attempt = {"submission": self._submission(owner, earlier)}
            if earlier in user.marks:
                attempt["grade"] = self._grade(userid, earlier)
                attempt["feedbackplugins"] = self._feedback(user.marks[earlier])
            status["previousattempts"].append(attempt)
        return status

    def gradereport_user_get_grade_items(self, courseid, userid):
        user = self._active(userid)
        cell = {"itemmodule": "assign", "iteminstance": 34, "itemnumber": 0}
        cell |= {"graderaw": user.override, "gradeisoverridden": user.override is not None}
        quiz = {"itemmodule": "quiz", "iteminstance": 34, "itemnumber": 0, "gradeislocked": True}
        return {"usergrades": [{"gradeitems": [cell | {"gradeislocked": user.locked}, quiz]}]}

    def mod_assign_submit_grading_form(self, assignmentid, userid, jsonformdata):
        form, user = dict(parse_qsl(json.loads(jsonformdata))), self.users[userid]
        if not 0 <= float(form["grade"]) <= self.assignment["grade"]:
            return [{"warningcode": "couldnotsavegrade", "message": "Could not save grade."}]
        assert (form["applytoall"], int(form["attemptnumber"])) == ("0", self._number(userid))
        self.saves.append(userid)
        if user.override is None and not (user.locked or self.grading_method):
            self.grade(userid, float(form["grade"]))
        mark = self.mark(userid)
        if f"{EDITOR}[text]" in form:
            mark.comment, mark.format = form[f"{EDITOR}[text]"], int(form[f"{EDITOR}[format]"])
        if f"{EDITOR}[itemid]" in form:
            mark.embedded = self.drafts[int(form[f"{EDITOR}[itemid]"])]
        if f"files_{userid}_filemanager" in form:
            mark.files = self.drafts[int(form[f"files_{userid}_filemanager"])]
        if self.assignment["attemptreopenmethod"] == "automatic":
            self.reopen(userid)
        return []

    def tool_mobile_call_external_functions(self, **fields):
        responses = []
        while function := fields.get(f"requests[{len(responses)}][function]"):
            arguments = json.loads(fields[f"requests[{len(responses)}][arguments]"])
            try:
                data = getattr(self, function)(**arguments)
            except Failure as failure:
                responses.append({"error": True, "exception": json.dumps(failure.answer())})
                break
            responses.append({"error": False, "data": json.dumps(data)})
        return {"responses": responses}

    def _app(self):
        app = Flask("moodle")

        @app.before_request
        def admit():
            if request.form.get("wstoken", request.form.get("token")) != TOKEN:
                return Failure("invalidtoken").answer()
            return None

        @app.post("/lms/webservice/rest/server.php")
        def rest():
            arguments = {}
            for name, value in request.form.items():
                if not name.startswith(("ws", "moodlews")):
                    arguments[name] = int(value) if value.isdigit() else value
            try:
                with self.lock:
                    return jsonify(getattr(self, request.form["wsfunction"])(**arguments))
            except Failure as failure:
                return failure.answer()

        @app.post("/lms/webservice/pluginfile.php/<int:file>/<name>")
        def download(file, name):
            return self.content(file)

        @app.post("/lms/webservice/upload.php")
        def upload():
            file, draft = request.files["file"], int(request.form["itemid"])
            with self.lock:
                if not draft:
                    draft = len(self.drafts)
                    self.drafts.append({})
                self.drafts[draft][file.filename] = self._keep(file.read())
            return jsonify([{"itemid": draft, "filename": file.filename}])

        return app
