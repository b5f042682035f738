using DryadNet.Execution;
using DryadNet.Vertex;

namespace DryadNet.Scheduling.Tests;

public sealed class SlotTurnsTests
{
    [Fact]
    public void AttemptBeyondTheSlots_GetsAnEighthOfTheMemory_OutOfThatForChannels()
    {
        var channels = new MemoryAccount(1000);
        var turns = new SlotTurns(slots: 1, slotMemoryBytes: 800, channels);
        SlotTurns.Turn first = turns.Begin(job: 1);
        using (SlotTurns.Turn spare = turns.Begin(job: 2))
        {
            Assert.Equal((800, 100, false), (first.MemoryBytes, spare.MemoryBytes, channels.TryReserve(901)));
            first.Dispose();
            Assert.Equal(800, turns.Begin(job: 3).MemoryBytes);
        }

        Assert.True(channels.TryReserve(1000));
    }

    [Fact]
    public void OnlyTheJobWithTheMostAttemptsPauses_AndOnlyWhileThereAreMoreThanSlots()
    {
        var turns = new SlotTurns(slots: 2, slotMemoryBytes: 800, new MemoryAccount(1000));
        (SlotTurns.Turn large, SlotTurns.Turn other) = (turns.Begin(job: 1), turns.Begin(job: 1));
        Assert.False(Pauses(large));

        SlotTurns.Turn small = turns.Begin(job: 2);
        Assert.Equal((false, true), (Pauses(small), Pauses(large)));

        other.SetWaiting(true);
        Assert.False(Pauses(large));
    }

    // A pause starts a new turn.
    private static bool Pauses(SlotTurns.Turn turn)
    {
        turn.Started = 0;
        turn.Offer();
        return turn.Started != 0;
    }
}
