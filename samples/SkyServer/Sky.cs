using DryadNet;

namespace SkyServer;

/// <summary>
/// A square grid of objects, each a neighbor of the eight around it. No two neighbors have the same colors, except that every
/// tile of 8 by 8 holds a scene: an object with a twin, which is a lens or misses being one for a single reason.
/// </summary>
internal sealed record Sky(int Side)
{
    private const int Tile = 8;

    private enum Scene
    {
        Lens,
        LensWithTwoTwins,
        FirstNotPrimary,
        TwinNotPrimary,
        TwinTooFar,
        OtherUG,
        OtherGR,
        OtherRI,
        OtherIZ,
    }

    private long Count => (long)Side * Side;

    public Catalog Observe(DryadContext context) =>
        new(context.Range(0, Count).Select(cell => ObjectAt(cell)), context.Range(0, Count).SelectMany(cell => NeighborsOf(cell)));

    public IEnumerable<long> PlantedLenses() =>
        from y in Enumerable.Range(0, Side / Tile)
        from x in Enumerable.Range(0, Side / Tile)
        where SceneOf(x, y) is Scene.Lens or Scene.LensWithTwoTwins
        select IdOf((((y * Tile) + 3L) * Side) + (x * Tile) + 3);

    // Ids ascend with gaps, as the survey's do.
    private static long IdOf(long cell) => 1_237_645_000_000_000_000 + (cell * 64) + (long)(Noise(cell, 0) * 63);

    // From 0 to 1, and the same wherever it is computed.
    private static float Noise(long cell, int use)
    {
        ulong bits = (ulong)((cell * 8) + use + 1) * 0x9E3779B97F4A7C15;
        return ((bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93 >> 40) / (float)(1 << 24);
    }

    private Scene? SceneOf(long tileX, long tileY) =>
        Math.Max(tileX, tileY) < Side / Tile ? (Scene)((tileX + (4 * tileY)) % ((int)Scene.OtherIZ + 1)) : null;

    private PhotoObject ObjectAt(long cell)
    {
        (long y, long x) = Math.DivRem(cell, Side);
        Scene? scene = SceneOf(x / Tile, y / Tile);
        bool isFirst = scene is not null && (x % Tile, y % Tile) == (3, 3);
        bool isTwin = scene switch
        {
            null => false,
            Scene.LensWithTwoTwins => (x % Tile, y % Tile) is (2 or 4, 4),
            Scene.TwinTooFar => (x % Tile, y % Tile) == (3, 5),
            _ => (x % Tile, y % Tile) == (3, 4),
        };

        // Elsewhere, the four colors spell a number in which neighbors differ.
        float Color(int index) =>
            isFirst ? 1.5f
            : isTwin ? 1.5f + ((scene == Scene.OtherUG + index ? 0.06f : 0.04f) * (Noise(cell, 1 + index) < 0.5 ? -1 : 1))
            : (0.4f * ((((y % 4 * 4) + (x % 4)) >> index) & 1)) + (0.3f * Noise(cell, 1 + index));
        bool isPrimary =
            isFirst ? scene != Scene.FirstNotPrimary
            : isTwin ? scene != Scene.TwinNotPrimary
            : Noise(cell, 5) < 0.8;

        float z = 14 + (6 * Noise(cell, 6));
        float i = z + Color(3);
        float r = i + Color(2);
        float g = r + Color(1);
        return new PhotoObject(IdOf(cell), isPrimary ? 1 : 2, g + Color(0), g, r, i, z);
    }

    private IEnumerable<Neighbor> NeighborsOf(long cell)
    {
        (long y, long x) = Math.DivRem(cell, Side);
        for (long row = Math.Max(y - 1, 0); row <= Math.Min(y + 1, Side - 1); row++)
        {
            for (long column = Math.Max(x - 1, 0); column <= Math.Min(x + 1, Side - 1); column++)
            {
                if ((column, row) != (x, y))
                {
                    yield return new Neighbor(IdOf(cell), IdOf((row * Side) + column));
                }
            }
        }
    }
}
