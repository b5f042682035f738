namespace DryadNet.Vertex.Tests;

public sealed class NativeBlockTests
{
    [Fact]
    public unsafe void BlocksOfMixedSizes_NeverOverlap()
    {
        var random = new Random(1);
        List<(NativeBlock Block, byte Mark)> held = [];
        for (int round = 0; round < 3000 || held.Count > 0; round++)
        {
            if (round < 3000 && random.Next(60) >= held.Count)
            {
                var block = NativeBlock.Rent(random.Next(1, 4 << 20) >> random.Next(12));
                new Span<byte>(block.Start, (int)block.Bytes).Fill((byte)round);
                held.Add((block, (byte)round));
            }
            else
            {
                int index = random.Next(held.Count);
                (NativeBlock block, byte mark) = held[index];
                Assert.False(new Span<byte>(block.Start, (int)block.Bytes).ContainsAnyExcept(mark));
                block.Free();
                held.RemoveAt(index);
            }

            if (round % 500 == 0)
            {
                NativeBlock.Trim();
            }
        }
    }
}
