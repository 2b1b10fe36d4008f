"""Times the authors' code in a process of its own, and prints the seconds.

    python peer.py CHECKOUT {train,predict} ARGUMENTS...

Three things that transformers has dropped since are stood in for. Evaluating and saving are left out.
"""

import sys
import time

import torch
import transformers


def main(checkout: str, task: str, *arguments: str) -> None:
    sys.path[0] = checkout
    transformers.BertModel  # noqa: B018  (its lazy import would replace the module, and our patch)
    sys.modules["transformers"].AdamW = lambda *given, correct_bias, **more: torch.optim.AdamW(*given, **more)
    import args

    from spert import input_reader, models, spert_trainer, util

    def finish_building(model: models.SpERT) -> None:
        if not hasattr(model, "all_tied_weights_keys"):
            model.post_init()

    models.SpERT.init_weights = finish_building
    util.check_version = lambda *_: None
    given = getattr(args, f"{task}_argparser")().parse_args([*arguments, "--cpu", "--sampling_processes=0"])
    trainer = spert_trainer.SpERTTrainer(given)
    if task == "train":
        trainer._eval = trainer._save_model = lambda *_, **__: None
        start = time.perf_counter()
        trainer.train(given.train_path, given.valid_path, given.types_path, input_reader.JsonInputReader)
    else:
        reader = input_reader.JsonPredictionInputReader
        model = trainer._load_model(reader(given.types_path, trainer._tokenizer))
        trainer._load_model = lambda _: model
        start = time.perf_counter()
        trainer.predict(given.dataset_path, given.types_path, reader)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
