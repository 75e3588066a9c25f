"""A scripted visitor that speaks Streamlit's own protocol, for tests and benchmarks that need no browser."""

import asyncio
import time
from contextlib import asynccontextmanager

import requests
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

FINISHED = (ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)


class Session:
    def __init__(self, socket, address, page, query):
        self.address, self.id, self.uploader, self.urls = address, None, None, None
        self.socket, self.page, self.query, self.sliders = socket, page, query, {}
        self.bars = []  # each progress bar that was shown, as (percent, words)

    async def ask(self, slider=None, value=0.0):
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self.page, self.query
        if slider:
            widget, request.rerun_script.fragment_id = self.sliders[slider]
            request.rerun_script.widget_states.widgets.add(id=widget).double_array_value.data.append(value)
        await self.socket.send(request.SerializeToString())

    async def listen(self, until=lambda session: False):
        """Returns True once the page has been sent in full, or False as soon as `until` holds."""
        while not until(self):
            message = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 300))
            kind, element = message.WhichOneof("type"), message.delta.new_element
            assert not element.HasField("exception"), element.exception.message
            if element.HasField("slider"):
                self.sliders[element.slider.id.rsplit("-", 1)[-1]] = element.slider.id, message.delta.fragment_id
            elif element.HasField("file_uploader"):
                self.uploader = element.file_uploader.id
            elif kind == "new_session":
                self.id = message.new_session.initialize.session_id
            elif kind == "file_urls_response":
                (self.urls,) = message.file_urls_response.file_urls
            elif element.HasField("progress"):
                self.bars.append((element.progress.value, element.progress.text))
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "script_finished" and message.script_finished in FINISHED:
                return True
        return False

    async def upload(self, *contents):
        """Hands files to the page's uploader together, and waits for the page."""
        rerun = BackMsg()
        rerun.rerun_script.page_name = self.page
        files = rerun.rerun_script.widget_states.widgets.add(id=self.uploader).file_uploader_state_value
        for data in contents:
            request, self.urls = BackMsg(), None
            request.file_urls_request.session_id = self.id
            request.file_urls_request.file_names.append("flight.log")
            await self.socket.send(request.SerializeToString())
            await self.listen(until=lambda one: one.urls)
            await asyncio.to_thread(self._put, data)
            files.uploaded_file_info.add(name="flight.log", file_id=self.urls.file_id, file_urls=self.urls)
        await self.socket.send(rerun.SerializeToString())
        await self.listen()

    def _put(self, data):
        with requests.Session() as http:
            http.trust_env = False
            token = http.get(f"{self.address}/_stcore/health").cookies["_streamlit_xsrf"]
            files = {"file": ("flight.log", data)}
            http.put(
                self.address + self.urls.upload_url, files=files, headers={"X-Xsrftoken": token}
            ).raise_for_status()

    async def rerun(self, slider=None, value=0.0):
        """Returns the seconds until the page has been sent in full."""
        start = time.perf_counter()
        await self.ask(slider, value)
        await self.listen()
        return time.perf_counter() - start


@asynccontextmanager
async def connected(address, page, query=""):
    options = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": 120}
    async with websockets.connect(f"ws{address[4:]}/_stcore/stream", **options) as socket:
        yield Session(socket, address, page, query)


@asynccontextmanager
async def visiting(address, page, query=""):
    async with connected(address, page, query) as session:
        await session.rerun()
        yield session
