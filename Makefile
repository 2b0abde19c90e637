# On Debian and Ubuntu, each target first installs whatever it lacks.

WINDOW_PACKAGES := $(shell cat app/window/debian-packages.txt)
TEST_PACKAGES := ffmpeg fonts-noto-cjk libfreenect-bin libfreenect0.5 libopenni2-0 openssl xauth xdotool xvfb
UV := $(or $(shell command -v uv),.tools/bin/uv)
DEV := $(UV) run --locked --extra train

.PHONY: run test check

run: $(UV)
	@sh .ci/need-packages $(WINDOW_PACKAGES)
	$(UV) run --locked --no-dev kinesight $(ARGS)

test: $(UV)
	@sh .ci/need-packages $(WINDOW_PACKAGES) $(TEST_PACKAGES)
	xvfb-run --auto-servernum --server-args="-screen 0 2800x1800x24" $(DEV) pytest -n 2 --dist loadgroup $(ARGS)

check: $(UV)
	$(DEV) ruff check
	$(DEV) ruff format --check
	$(DEV) mypy
	$(DEV) lint-imports

.tools/bin/uv:
	@python3 -c "import ensurepip" 2>/dev/null || sh .ci/need-packages python3 python3-venv ca-certificates
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
