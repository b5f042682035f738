using DryadNet;

namespace SkyServer;

/// <summary>An observation, with its magnitude through five filters. Mode 1 marks the primary observation of an object.</summary>
internal readonly record struct PhotoObject(long ObjId, int Mode, float U, float G, float R, float I, float Z);

/// <summary>Two objects that are close together. Each pair is listed both ways.</summary>
internal readonly record struct Neighbor(long ObjId, long NeighborObjId);

internal sealed record Catalog(IQueryable<PhotoObject> Objects, IQueryable<Neighbor> Neighbors)
{
    public const float Tolerance = 0.05f;

    /// <summary>Both tables sorted, and cut at the same ids, so that a join on the id merges them where they lie.</summary>
    public Catalog Partition(int partitions)
    {
        long step = (Objects.LongCount() / partitions) + 1;
        long[] boundaries = [.. Objects.Select(o => o.ObjId).Order().Where((id, index) => index > 0 && index % step == 0)];
        return new Catalog(
            Objects.RangePartitionAt(o => o.ObjId, boundaries).OrderBy(o => o.ObjId),
            Neighbors.RangePartitionAt(n => n.ObjId, boundaries).OrderBy(n => n.ObjId)
        );
    }

    /// <summary>The primary objects that have a primary neighbor of the same colors. Of a pair, the lower id counts.</summary>
    public IQueryable<long> Lenses()
    {
        var colors =
            from o in Objects
            where o.Mode == 1
            select new
            {
                o.ObjId,
                UG = o.U - o.G,
                GR = o.G - o.R,
                RI = o.R - o.I,
                IZ = o.I - o.Z,
            };
        return (
            from pair in Neighbors
            where pair.ObjId < pair.NeighborObjId
            join first in colors on pair.ObjId equals first.ObjId
            join second in colors on pair.NeighborObjId equals second.ObjId
            where
                Math.Abs(first.UG - second.UG) < Tolerance
                && Math.Abs(first.GR - second.GR) < Tolerance
                && Math.Abs(first.RI - second.RI) < Tolerance
                && Math.Abs(first.IZ - second.IZ) < Tolerance
            select pair.ObjId
        ).Distinct();
    }
}
