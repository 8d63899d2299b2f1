"""The text of small files that several tests start from."""

BOX = "ITEM: BOX BOUNDS pp pp ff\n-1 9\n0 8\n0 4\n"
ROWS = "5 1 8.5 1 2 0.5\n1000000 2 3 4 1 1\n1 1 -0.5 1 2 0.5\n"
CLEAN = "id,x,y,radius\n3,0.5,1.25,0.5\n7,1.5,-2.5,0.75\n9,1000.5,0.001,0.5\n"


def dump(columns="id type x y z radius", rows=ROWS, box=BOX, kind="ATOMS", count=None, step=0):
    count = len(rows.splitlines()) if count is None else count
    start = f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF {kind}\n{count}\n"
    return f"{start}{box}ITEM: {kind} {columns}\n{rows}"
