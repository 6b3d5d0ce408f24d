import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


def layer(*weights):
    return [each.flatten(0, 1) for each in weights]


def deep(first_ih, second_ih, hh, hr=None):
    weights = []
    for i in range(4):
        weights += layer((first_ih if i < 2 else second_ih)[i % 2] / 2, hh[i] / 2)
        weights += [] if hr is None else [hr[i] / 2]
    return weights


def joined(parts):
    return torch.cat([part.flatten() for part in parts])


def one_layer(op, x, state, *weights):
    return op(x, state, layer(*weights), True, 1, 0.0, True, False, False)


def with_lengths(op, x, lengths, state, weights, *, bias, layers, bidirectional):
    packed = pack_padded_sequence(x, lengths, enforce_sorted=False)
    state = [part[:, packed.sorted_indices] for part in state]
    state = state if len(state) == 2 else state[0]
    output, *last = op(packed.data, packed.batch_sizes, state, weights, bias, layers, 0.0, True, bidirectional)
    padded, _ = pad_packed_sequence(packed._replace(data=output), total_length=len(x))
    return joined([padded, *(part[:, packed.unsorted_indices] for part in last)])


def deep_gru(x, *weights):
    return joined(torch.gru(x, x.new_zeros(4, len(x), 2), deep(*weights), False, 2, 0.0, True, True, True))


CASES = {
    "rnn_tanh": lambda *inputs: one_layer(torch.rnn_tanh, *inputs)[0],
    "rnn_relu": lambda *inputs: joined(one_layer(torch.rnn_relu, *inputs)),
    "gru": lambda *inputs: one_layer(torch.gru, *inputs)[0],
    "lstm": lambda a, b, c, d, e, f, g: one_layer(torch.lstm, a, (b, g), c, d, e, f)[0],
    "lstm last state": lambda a, b, c, d, e, f, g: joined(one_layer(torch.lstm, a, (b, g), c / 2, d / 2, e, f)[1:]),
    "gru unbatched": lambda a, b, c, d, e, f: joined(one_layer(torch.gru, a[:, None], b[:, None], c / 2, d / 2, e, f)),
    "rnn_tanh lengths": lambda a, b, *weights: with_lengths(
        torch.rnn_tanh, a, [2, 3, 1], [b], layer(*weights), bias=True, layers=1, bidirectional=False
    ),
    "gru deep batch first": deep_gru,
    "lstm deep projected lengths": lambda a, b, c, d, e, f, g: with_lengths(
        torch.lstm, a, [2, 3], [f, g], deep(b, c, d, e), bias=False, layers=2, bidirectional=True
    ),
    "rnn_tanh_cell": lambda a, b, *weights: torch.rnn_tanh_cell(a, b, *layer(*weights)),
    "rnn_relu_cell": lambda a, b, *weights: torch.rnn_relu_cell(a, b, *layer(*weights)),
    "gru_cell": lambda a, b, *weights: torch.gru_cell(a, b, *layer(*weights)),
    "lstm_cell": lambda a, b, c, d, e, f, g: torch.lstm_cell(a, (b, g), *layer(c, d, e, f))[0],
    "lstm_cell unbatched": lambda a, b, c, d, e, f, g: joined(
        torch.lstm_cell(a[None], (b[None], g[None]), *layer(c, d, e, f))
    ),
    "gru_cell from zero": lambda a, b, c: torch.gru_cell(a, a.new_zeros(len(a), c.size(1)), *layer(b, c)),
}
