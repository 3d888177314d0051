// Draws the elements that page.c wrote, with D3. Values reach the document only through text().
(function () {
    "use strict";

    const RADIUS = 14;
    const LINK_LENGTH = 110;
    const BEND = 22; // Between relationships that have the same ends.
    const CAPTION_LENGTH = 24;
    const CAPTION_NAMES = ["name", "title", "id"];
    const LAYOUT_TICKS = 300;
    const LAYOUT_MILLISECONDS = 1500; // After this it settles in view.
    const MARGIN = 80;
    const GOLDEN_ANGLE = 137.5;

    const elements = JSON.parse(document.getElementById("elements").textContent);
    const links = elements.filter(element => "type" in element);
    const nodesById = new Map(elements.filter(element => "labels" in element).map(node => [node.id, node]));

    function nodeWithId(id) {
        if (!nodesById.has(id)) {
            nodesById.set(id, { id, labels: [], properties: [], isUnknown: true });
        }
        return nodesById.get(id);
    }

    function kindOf(node) {
        return node.isUnknown ? "(not returned)" : node.labels.join(":") || "(no label)";
    }

    function captionOf(node) {
        const named = CAPTION_NAMES.map(name => node.properties.find(([key]) => key.toLowerCase() === name));
        const property = "count" in node ? undefined : named.find(Boolean) ?? node.properties[0];
        return node.isUnknown ? "" : property?.[1] ?? kindOf(node);
    }

    function shorten(text) {
        const characters = Array.from(text);
        return characters.length > CAPTION_LENGTH ? characters.slice(0, CAPTION_LENGTH).join("") + "…" : text;
    }

    function groupBy(items, keyOf) {
        const groups = new Map();
        for (const item of items) {
            const key = keyOf(item);
            (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
        }
        return groups;
    }

    // Gives each relationship a lane of its own between its ends.
    function connect() {
        for (const bundle of groupBy(links, link => JSON.stringify([link.start, link.end].sort())).values()) {
            bundle.forEach((link, index) => {
                link.source = nodeWithId(link.start);
                link.target = nodeWithId(link.end);
                const side = link.start < link.end ? 1 : -1;
                link.lane = link.start === link.end ? index : side * (index - (bundle.length - 1) / 2);
            });
        }
    }

    function rim(node, towards) {
        const angle = Math.atan2(towards.y - node.y, towards.x - node.x);
        return `${node.x + RADIUS * Math.cos(angle)},${node.y + RADIUS * Math.sin(angle)}`;
    }

    // Its path, and the place and slope of its caption.
    function route({ source, target, lane }) {
        if (source === target) {
            const reach = 4 * RADIUS + lane * BEND;
            const [left, right] = [-1, 1].map(side => ({ x: source.x + side * reach, y: source.y - reach }));
            const path = `M${rim(source, left)}C${left.x},${left.y} ${right.x},${right.y} ${rim(source, right)}`;
            return { path, x: source.x, y: source.y - 0.75 * reach - RADIUS / 5, degrees: 0 };
        }
        const angle = Math.atan2(target.y - source.y, target.x - source.x);
        const aside = distance => ({
            x: (source.x + target.x) / 2 - distance * Math.sin(angle),
            y: (source.y + target.y) / 2 + distance * Math.cos(angle),
        });
        const control = aside(2 * lane * BEND);
        const path = `M${rim(source, control)}Q${control.x},${control.y} ${rim(target, control)}`;
        return { path, ...aside(lane * BEND), degrees: (((angle * 180) / Math.PI + 270) % 180) - 90 };
    }

    function describe(element) {
        d3.selectAll(".chosen").classed("chosen", false);
        d3.select(this).classed("chosen", true);
        const panel = d3.select("aside").text("");
        if (element) {
            d3.event.stopPropagation();
            const count = "count" in element ? ` (${element.count})` : "";
            panel.append("p").text((element.type ?? kindOf(element)) + count);
            const rows = panel.append("table").selectAll("tr").data(element.properties).join("tr");
            rows.append("th").text(([name]) => name);
            rows.append("td").text(([, value]) => value);
        }
    }

    function addLegend(figure, nodes) {
        const kinds = Array.from(groupBy(nodes, kindOf));
        kinds.forEach(([, members], index) => {
            const hue = 210 + index * GOLDEN_ANGLE;
            members.forEach(node => (node.colour = node.isUnknown ? "#aaa" : `hsl(${hue}, 60%, 58%)`));
        });
        const lines = figure.append("figcaption").selectAll("div").data(kinds).join("div");
        lines.append("i").style("background", ([, members]) => members[0].colour);
        lines.append("span").text(([kind, members]) => `${kind} (${members[0].count ?? members.length})`);
    }

    function addShapes(scene, className, data, captionOfShape) {
        const shapes = scene.append("g").selectAll("g").data(data).join("g").attr("class", className);
        shapes.on("click", describe);
        shapes.append("title").text(captionOfShape);
        shapes.append("text").text(element => shorten(captionOfShape(element)));
        return shapes;
    }

    function layOut(nodes) {
        const simulation = d3
            .forceSimulation(nodes)
            .force("links", d3.forceLink(links.filter(link => link.start !== link.end)).distance(LINK_LENGTH))
            .force("charge", d3.forceManyBody().strength(-4 * LINK_LENGTH))
            .force("x", d3.forceX().strength(0.03))
            .force("y", d3.forceY().strength(0.06));
        const deadline = performance.now() + LAYOUT_MILLISECONDS;
        for (let tick = 0; tick < LAYOUT_TICKS && performance.now() < deadline; tick++) {
            simulation.tick();
        }
        return simulation;
    }

    function fit(svg, zoom, nodes) {
        const { width, height } = svg.node().getBoundingClientRect();
        const [[left, right], [top, bottom]] = ["x", "y"].map(axis =>
            [Math.min, Math.max].map(pick => nodes.reduce((best, node) => pick(best, node[axis]), nodes[0][axis])),
        );
        const scale = Math.min(1.5, width / (right - left + 2 * MARGIN), height / (bottom - top + 2 * MARGIN));
        const centred = d3.zoomIdentity.translate(width / 2, height / 2).scale(scale || 1);
        svg.call(zoom.transform, centred.translate(-(left + right) / 2, -(top + bottom) / 2));
    }

    function draw() {
        connect();
        const nodes = Array.from(nodesById.values());
        const figure = d3.select("figure");
        const svg = figure.append("svg").on("click", describe);
        svg.html(`<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6"
                          orient="auto"><path d="M0,0L8,4L0,8z"/></marker>`);
        addLegend(figure, nodes);
        figure.append("aside");

        const scene = svg.append("g");
        const arrows = addShapes(scene, "relationship", links, link => link.type);
        const paths = arrows.insert("path", "text");
        const discs = addShapes(scene, "node", nodes, captionOf);
        discs.append("circle").attr("r", RADIUS).attr("fill", node => node.colour);
        discs.select("text").attr("y", 2 * RADIUS);

        function place() {
            links.forEach(link => (link.route = route(link)));
            discs.attr("transform", node => `translate(${node.x},${node.y})`);
            paths.attr("d", link => link.route.path);
            arrows.select("text").attr("transform", ({ route: at }) => `translate(${at.x},${at.y})rotate(${at.degrees})`);
        }
        const simulation = layOut(nodes).on("tick", place);
        place();

        // A node stays where it is dropped.
        discs.call(
            d3.drag().on("drag", node => {
                [node.fx, node.fy] = [d3.event.x, d3.event.y];
                simulation.alpha(0.1).restart();
            }),
        );
        const zoom = d3.zoom().on("zoom", () => {
            const { transform } = d3.event;
            scene.attr("transform", transform).classed("distant", transform.k < 0.7).classed("remote", transform.k < 0.4);
        });
        svg.call(zoom);
        new ResizeObserver(() => fit(svg, zoom, nodes)).observe(figure.node());
    }

    draw();
})();
